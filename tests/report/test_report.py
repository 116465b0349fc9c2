import contextlib
import hashlib
import html
import io
import itertools
import json
import re
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from pypdf import PdfReader

import lvqkit
from effort import draw_only
from lvqkit.cli import main
from support import blobs, clinic, framed

pytestmark = pytest.mark.figures

SELECT = ("select", "data.csv", "--target", "label", "--out", "out", "--jobs", 1)
NAMES = ["<b>x</b>", r"cost $\frac$", "=1+[red]", "µg/L"]


def page():
    return " ".join(html.unescape(Path("out/report.html").read_text(encoding="utf-8")).split())


@pytest.fixture(scope="module")
def awkward_study(tmp_path_factory):
    folder, (X, y) = tmp_path_factory.mktemp("awkward"), blobs(90)
    frame = framed(X).assign(label=np.array(["[/red]<i>", NAMES[1]])[y])
    frame["f2"] += frame["f0"]
    frame["f3"] -= frame["f1"]
    frame.columns = [*NAMES, "<script>alert(1)</script>", "label"]
    frame.to_csv(folder / "data.csv", index=False)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as out:
        main([*map(str, SELECT), "--panel=5"])
    return SimpleNamespace(folder=folder, out=out.getvalue())


@pytest.fixture
def awkward(awkward_study, monkeypatch):
    monkeypatch.chdir(awkward_study.folder)
    return awkward_study


@pytest.mark.xdist_group("awkward")
def test_names_appear_literally_everywhere(awkward):
    in_figure = "".join(ElementTree.parse("out/figures/markers.svg").getroot().itertext())
    for name in [*NAMES, "[/red]<i>"]:
        assert name in page() and name in in_figure and name in awkward.out
    assert not any(tag in Path("out/report.html").read_text(encoding="utf-8") for tag in ("<script", "<b>x", "<i>"))
    cells = [cell for path in Path("out").rglob("*.csv") for cell in pd.read_csv(path, header=None).to_numpy().ravel()]
    assert "'=1+[red]" in cells and not [cell for cell in cells if str(cell).lstrip().startswith("=")]


@pytest.mark.xdist_group("awkward")
def test_chromium_shows_it_without_errors_or_requests(awkward, browse):
    tab = browse("out/report.html")
    widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 5 and min(widths) > 300
    assert tab.locator(".names li").first.inner_text() == f"{NAMES[0]}↑ in {NAMES[1]}"
    links = tab.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    assert all(tab.locator(link).count() if link[0] == "#" else Path("out", link).exists() for link in links)
    tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_the_demos_first_screen_has_four_short_answers(command, browse):
    command("demo", "--out=out")
    tab = browse("out/report.html")
    tab.set_viewport_size({"width": 1280, "height": 800})
    assert tab.evaluate("document.documentElement.scrollHeight") <= 3 * 800
    assert tab.locator(".answers h2").count() == 4
    assert tab.evaluate("document.querySelector('header').getBoundingClientRect().bottom") <= 800
    assert tab.evaluate("document.querySelector('figcaption').getBoundingClientRect().top") >= 800
    assert len(tab.inner_text("header").split()) <= 150
    assert "*" in tab.locator(".names li", has_text="compactness error").inner_text()
    assert "Constant" in tab.text_content("#model") and "--" not in tab.text_content("#methods")


@pytest.mark.parametrize(
    "flags", [("select", "--model", "lgmlvq"), ("train", "--model", "grlvq"), ("sweep", "--splits", 3)], ids=str
)
def test_it_has_what_a_paper_needs(command, frame, flags):
    frame.to_csv("data.csv", index=False)
    result = json.loads(command(flags[0], *SELECT[1:], *flags[1:], "--json").out)
    digest = hashlib.sha256(Path("data.csv").read_bytes()).hexdigest()
    for part in (
        "need not be a cause",
        "Schneider",
        digest,
        f"lvqkit {flags[0]} data.csv --",
        "--target label",
    ):
        assert part in page()
    if "score" in result:
        assert f"balanced accuracy is {result['score'].get('selected', result['score']['all']):.0%} (" in page()
        assert "Guessing" in page()
    assert page().count("<figure") == len(list(Path("out/figures").glob("*.pdf"))) >= 3
    assert ('id="hits"' in page()) == (flags[0] == "select")
    assert all(len(PdfReader(path).pages) == 1 for path in Path("out/figures").glob("*.pdf"))


@pytest.mark.parametrize(
    ("name", "verdict"), [("select", "No feature is clearly linked to the outcome"), ("train", "do not predict")]
)
def test_noise_gets_no_ranking_and_no_figure_of_an_earlier_run(command, frame, name, verdict):
    frame.to_csv("data.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        draw_only(assign=patch.setattr)  # the earlier run need only leave its files
        command(name, *SELECT[1:])
    assert Path("out/figures/roc.pdf").exists()
    Path("out/figures/mine.svg").touch()
    frame.drop(columns=["f0", "f1"]).to_csv("data.csv", index=False)
    shown = command(name, *SELECT[1:], "--force").out
    assert verdict in page() and verdict in shown
    assert page().count("<figure") == 0 and 'table-markers"><thead' not in page().replace("> <", "><")
    assert "f2" not in shown and not re.search("Confirm|new cohort|panel of 0", page())
    assert {path.stem for path in Path("out/figures").iterdir()} == {"mine"}
    assert Path("out/model.lvq").exists() == (name == "train")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_text_of_a_figure_overlaps_or_is_cut(monkeypatch, n_classes):
    table = clinic(120)
    table["m0"] *= np.random.default_rng(0).random(120) < 0.6
    table.loc[::5, "label"] = "third" if n_classes == 3 else table.label[::5]
    labels = {name: f"{name} with a very long and winding name to it"[:40] for name in table.label}
    diagnosis = {"positive": labels["case"], "prevalence": 0.01} if n_classes == 2 else {}
    study = lvqkit.analyze(table.replace({"label": labels}), "label", select=False, jobs=1, **diagnosis)
    assert isinstance(study.held_out, pd.DataFrame) and len(study.held_out) == 120
    texts, draw = [], Text.draw
    monkeypatch.setattr(Text, "draw", lambda self, renderer: (texts.append(self), draw(self, renderer)))
    for name in study.figure_names:
        figure = study.figure(name)
        canvas = FigureCanvasAgg(figure)
        texts.clear()
        canvas.draw()
        shown = {text for text in texts if text.get_visible() and text.get_text().strip()}
        boxes = [text.get_window_extent(canvas.get_renderer()).padded(-1.5) for text in shown]
        pyplot.close(figure)
        assert not [text for text in shown if "…" in text.get_text()], name
        assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes), name
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2)), name
