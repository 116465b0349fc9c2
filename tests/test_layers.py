import ast
import graphlib
import inspect
import re

from lvqkit import analyze
from lvqkit.plan.options import OPTION_FOR
from support import ROOT, run_python

LAYERS = [
    "_base",
    "parallel",
    "outcomes",
    "core",
    "solvers",
    "training",
    "estimators",
    "resampling",
    "averaging",
    "tuning",
    "selection",
    "tables",
    "persistence",
    "evaluation",
    "plan",
    "study",
    "deployment",
    "plots",
    "report",
    "api",
    "app",
    "cli",
]
SOURCE = ROOT / "src" / "lvqkit"


def imports(layer):
    for path in (SOURCE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((path.name, f"{node.module}.{alias.name}".split(".")) for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)


def test_imports_run_one_way():
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= set(LAYERS)
    for level, layer in enumerate(LAYERS):
        for file, parts in imports(layer):
            assert parts[0] != "lvqkit" or parts[1] in [*LAYERS[: level + 1], "__version__"], (
                layer,
                file,
                parts,
            )


def test_core_needs_no_scikit_learn():
    assert not {parts[0] for _, parts in imports("core")} & {"sklearn", "numba", "joblib"}


def test_only_public_scikit_learn_is_used():
    used = [parts for layer in LAYERS for _, parts in imports(layer) if parts[0] == "sklearn"]
    assert used and not [parts for parts in used if any(part.startswith("_") for part in parts)]


def test_import_and_help_load_nothing_heavy_and_write_nothing(tmp_path):
    code = "import sys, lvqkit.cli; lvqkit.cli.main(['--help']); print(*sys.modules)"
    assert not {"numpy", "sklearn", "numba", "polars", "matplotlib"} & set(run_python(code, cwd=tmp_path).split())
    assert not list(tmp_path.iterdir())


def test_the_front_ends_call_only_the_api():
    assert {parts[1] for _, parts in imports("cli") if parts[0] == "lvqkit"} == {"api", "app", "cli", "__version__"}
    assert {parts[1] for _, parts in imports("app") if parts[0] == "lvqkit"} == {"api", "app"}


def sources(outside):
    paths = (path for path in SOURCE.rglob("*.py") if outside not in path.relative_to(SOURCE).parts)
    return {path.relative_to(SOURCE).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def test_only_the_command_names_flags():
    texts = sources(outside="cli") | {path.name: path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.html")}
    assert [name for name, text in texts.items() if re.search(r"(?<![\w-])--[a-z]", text)] == []


def test_only_metrics_know_their_type_and_the_shape_of_omega():
    asks = r"isinstance\([\w.]*metric\b|type\([\w.]*metric\)|omega\.(ndim|shape\[)"
    found = [name for name, text in sources(outside="metrics").items() if re.search(asks, text)]
    assert found == []


# What is about one kind of outcome has that kind in its file's name. These others are for classes too.
OF_CLASSES = ("class", "evaluation/roc", "evaluation/logistic", "report/calculator")
OF_CLASSES += ("survival", "ordered", "continuous")
REGISTRIES = ("study/tasks.py", "report/presentations.py")
SHARED = ("study/", "evaluation/", "report/", "deployment/cohort.py", "api/results.py", "api/analyze.py", "cli/")
SHARED += tuple(f"averaging/{name}.py" for name in ("average", "design", "linear_score", "projection", "ridge"))
ABOUT_CLASSES = r"(?i)\bauc\b|_auc\b|\bauc_|\bpositive\b|case_class|n_classes|\.labels\b|\.classes_|\.probabilities"


def shared_code():
    paths = (path for path in SOURCE.rglob("*") if path.suffix in (".py", ".html"))
    texts = {path.relative_to(SOURCE).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    is_of_a_kind = re.compile("|".join([*OF_CLASSES, *REGISTRIES, "calculator.html"])).search
    without_examples = {name: re.sub(">>> .*", "", text) for name, text in texts.items()}
    return {name: text for name, text in without_examples.items() if name.startswith(SHARED) and not is_of_a_kind(name)}


def test_shared_code_names_no_class_and_no_auc():
    shared = shared_code()
    assert {"study/analysis.py", "report/text.py", "report/templates/analysis.html"} <= shared.keys()
    assert {name: found for name, text in shared.items() if (found := re.findall(ABOUT_CLASSES, text))} == {}


def test_shared_code_reaches_a_kind_only_through_its_task_and_presentation():
    of_a_kind = rf"(?m)^ *from lvqkit\.\S*({'|'.join(name.replace('/', '.') for name in OF_CLASSES)})"
    assert [name for name, text in shared_code().items() if re.search(of_a_kind, text)] == []


def test_notes_name_real_options():
    named = {name for text in sources(outside="cli").values() for name in re.findall(r"\{@(\w+)", text)}
    of_predict_and_sweep = {
        "id",
        "same_units",
        "explain",
        "min_confidence",
        "eta",
        "validate",
        "recalibrate",
        "balanced",
        "against",
    }
    assert named - {*inspect.signature(analyze).parameters, *OPTION_FOR, *of_predict_and_sweep} == set()


def test_no_module_imports_itself_through_others():
    graph = {}
    for path in SOURCE.rglob("*.py"):
        name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
        nodes = [
            node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.ImportFrom)
        ]
        graph[name] = {node.module for node in nodes} | {
            f"{node.module}.{one.name}" for node in nodes for one in node.names
        }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) >= len(graph)
