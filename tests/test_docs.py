"""The examples, the docstrings and the manual's code run, and the manual covers the interface."""

import doctest
import inspect
import re
import runpy
import shlex

import pytest
from matplotlib import pyplot

import lvqkit
from lvqkit import parts, plots, solvers, validation
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (lvqkit, solvers, validation, plots, parts)
    for name in module.__all__
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    """But for those that need a cluster."""
    return re.findall(r"^lvqkit (?!demo|app|.*--scheduler).*", "".join(blocks(page, "sh")), re.M)


@pytest.fixture
def _example(command):
    """The files that the manual speaks of."""
    assert command("example", ".").code == 0


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_examples_run(path, command, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.usefixtures("_example")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_manuals_python_runs(page):
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.usefixtures("_example")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_manuals_commands_run(page, command):
    lines = commands(page)
    for line in lines:
        arguments = shlex.split(line, comments=True)[1:]
        done = command(*arguments, *["--jobs", 1] * (arguments[0] in ("select", "train")))
        assert done.code == 0, done.err


def sections(docstring):
    return set(re.findall(r"^ *(\w+)\n *-{4,}$", docstring or "", re.M))


def needed_by(function):
    signature = inspect.signature(function)
    takes, gives = signature.parameters.keys() - {"self"}, signature.return_annotation is not None
    return {name for name, needed in {"Parameters": takes, "Returns": gives}.items() if needed}


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings_have_their_sections(name):
    public, found = PUBLIC[name], sections(PUBLIC[name].__doc__)
    assert "Examples" in found
    if inspect.isfunction(public):
        assert needed_by(public) <= found
        return
    # A protocol takes no arguments, and users make no results themselves.
    if public not in (
        parts.Metric,
        parts.Loss,
        parts.Penalty,
        lvqkit.Study,
        lvqkit.Validation,
        lvqkit.Recalibration,
        lvqkit.InputError,
    ):
        assert found & {"Parameters", "Attributes"}
    for key, method in inspect.getmembers(public, inspect.isroutine):
        if not key.startswith("_") and getattr(method, "__module__", "").startswith("lvqkit."):
            assert needed_by(method) <= sections(inspect.getdoc(method)), key


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    pyplot.close("all")
    assert attempted and not failed
    assert not list(tmp_path.iterdir())


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_references_name_every_flag_and_class(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    helps = "".join(
        command(name, "--help").out
        for name in ("select", "train", "predict", "validate", "recalibrate", "export", "sweep", "inspect")
    )
    flags = set(re.findall(r"--[a-z][a-z-]+", helps)) - {"--help", "--balance"}
    assert len(flags) > 30
    for page, names in {
        "command-line.md": flags,
        "python.md": [*lvqkit.__all__, *plots.__all__, *parts.__all__],
    }.items():
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
        assert not [name for name in names if name not in text]
