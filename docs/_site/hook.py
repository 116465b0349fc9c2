"""The site's generated pages: the README as its front page, the gallery and the API reference."""

import ast
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from importlib import import_module
from itertools import groupby
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pygments.formatters import HtmlFormatter

from lvqkit._base.options import flags_of
from lvqkit.api.caller import Running
from lvqkit.plan.options import Plan
from lvqkit.tables.options import TableOptions

ROOT = Path(__file__).parents[2]
MODULES = ("lvqkit", "lvqkit.solvers", "lvqkit.validation", "lvqkit.plots", "lvqkit.parts")


def on_config(config: MkDocsConfig) -> None:
    sections = [{module: [{name: f"api/{module}.{name}.md"} for name in names_of(module)]} for module in MODULES]
    config.nav.append({"API": sections})


def on_files(files: Files, config: MkDocsConfig) -> None:
    generated = {
        "index.md": (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "]("),
        "_site/code.css": HtmlFormatter().get_style_defs(".highlight"),
        **dict(gallery()),
        **{f"api/{module}.{name}.md": reference(f"{module}.{name}") for module in MODULES for name in names_of(module)},
    }
    for path, content in generated.items():
        files.append(File.generated(config, path, content=content))


def on_page_markdown(markdown: str, **_: object) -> str:
    """What is the folder of examples on a git host is the gallery here."""
    return markdown.replace("](../examples)", "](examples.md)").replace("](examples)", "](examples.md)")


def names_of(module: str) -> list[str]:
    return sorted(import_module(module).__all__, key=str.lower)


def reference(name: str) -> str:
    page = f"::: {name}\n"
    groups = {"lvqkit.analyze": (Plan, Running), "lvqkit.read_table": (TableOptions,)}.get(name, ())
    for title, options in groupby(flags_of(*groups), lambda one: one.group):
        page += f"\n## {title}\n\n| Keyword | Takes | Default | |\n|---|---|---|---|\n"
        page += "".join(
            f"| `{one.name}` | {one.wanted} | `{one.default!r}` | {escape(one.help)} |\n" for one in options
        )
    return page


def gallery() -> Iterator[tuple[str, str | bytes]]:
    """Each example is run, so the page shows what it prints and draws today."""
    page = ["# Examples", "These programs are in `examples/`. Each runs as it is, on data that scikit-learn includes."]
    for path in sorted((ROOT / "examples").glob("*.py")):
        source = path.read_text(encoding="utf-8")
        module = ast.parse(source)
        code = "\n".join(source.splitlines()[module.body[0].end_lineno :]).strip()
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"PYTHONUTF8": "1"}
            printed = subprocess.check_output([sys.executable, path], cwd=folder, env=environment, encoding="utf-8")
            page += [f"## {path.name}", ast.get_docstring(module), f"```python\n{code}\n```", f"```text\n{printed}```"]
            for figure in sorted(Path(folder).glob("*.png")):
                place = f"images/examples/{path.stem}-{figure.name}"
                page.append(f"![{figure.name}, as {path.name} draws it]({place})")
                yield place, figure.read_bytes()
    yield "examples.md", "\n\n".join(page)
