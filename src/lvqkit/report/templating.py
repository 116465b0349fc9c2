"""The templates. Whatever comes from a user is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from lvqkit.report import numbers


@cache
def pages() -> Environment:
    """The Jinja environment of the report's templates, with its filters for numbers."""
    loader = PackageLoader("lvqkit.report")
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    found.filters |= {"number": numbers.number, "percent": numbers.percent}
    return found


def template_of(name: str) -> Template:
    """The template in the file of this name."""
    return pages().get_template(name)
