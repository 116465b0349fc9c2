"""The templates. Whatever comes from a user is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lvqkit.report import numbers


@cache
def pages() -> Environment:
    loader = PackageLoader("lvqkit.report")
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    found.filters |= {"number": numbers.number, "percent": numbers.percent, "rounded": numbers.rounded}
    return found


def template_of(name: str) -> Template:
    return pages().get_template(name)
