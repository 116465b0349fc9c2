"""What a study leaves out in the tests, unless a marker asks for it. The processes that tests start can use it too."""

from pkgutil import resolve_name

# For each marker, what stands in for the library's own value in a test that lacks the marker.
QUICK = {
    "figures": {
        "lvqkit.report.figure:_files": lambda chart: {"svg": b"<svg/>"},
    },
    "full_statistics": {
        "lvqkit.evaluation.bootstrap:_DRAWS": 200,
        "lvqkit.evaluation.logistic:_INVERSE_STRENGTHS": (1.0,),
        "lvqkit.evaluation.logistic:_TUNING_FOLDS": 0,
    },
    "halves": {"lvqkit.study.analysis:_HALVES": 4},
    "learning_curve": {"lvqkit.study.learning_curve:_HALVINGS": 0},
    "repeats": {"lvqkit.study.cross_validation:_REPEATS": 1},
}
FULL = {place: resolve_name(place) for values in QUICK.values() for place in values}


def set_effort(markers=(), assign=setattr):
    """The library's own values for these markers, and the quick ones for the others."""
    for marker, values in QUICK.items():
        for place, quick in values.items():
            module, _, name = place.partition(":")
            assign(resolve_name(module), name, FULL[place] if marker in markers else quick)


def draw_only(*names, assign=setattr):
    """These charts are drawn, and the others get empty files."""
    place, empty = "lvqkit.report.figure:_files", {"svg": b"<svg/>", "pdf": b""}

    def files(chart):
        return FULL[place](chart) if chart.name in names else empty

    assign(resolve_name("lvqkit.report.figure"), "_files", files)
