"""The items of TRIPOD+AI (Collins et al. 2024) on the methods and the results, and where a report answers each."""

from collections.abc import Collection
from typing import Any

from lvqkit.report.paper_tables import PaperTable

_METHODS = "Methods"
# The places that are tables, by their titles.
_TABLES = {
    "Flow of samples": "flow",
    "Participants": "participants",
    "How well it predicts": "comparison",
    "Cut-offs": "cutoffs",
    "By centre": "centres",
    "By subgroup": "subgroups",
    "The formula": "formula",
    "The markers that moved": "shifts",
}


def checklist(result: dict[str, Any], tables: Collection[str]) -> PaperTable:
    """The checklist for a result whose report has these tables."""
    is_cohort = "shifted" in result
    updating = (_METHODS, "") if "recalibration" in result else ("", "There was none in this run.")
    building = ("", "Cite the model's own study.") if is_cohort else (_METHODS, "")
    size = ("Would more subjects help?", "Say what limited it. “What next?” sizes the validation.")
    if not result.get("planning", {}).get("validation"):
        size = ("", "Give the reason. The intervals show what the size allows.")
    items = [
        ("5, 6", "Where and when the data were collected, and who could take part", "", "Describe these."),
        ("7", "How the data were prepared and checked", _METHODS, "Add what was done before this table."),
        ("8", "How the outcome was defined and assessed", "", "Define it, and say who assessed it, blind to what."),
        ("9", "How the predictors were chosen and measured", "", "Describe the assay, and when samples were taken."),
        ("10", "Why the study has this size", *size),
        ("11", "How missing values were handled", _METHODS, "Say why they are missing."),
        ("12a", "How the data were divided", _METHODS, ""),
        ("12b", "How the predictors were transformed", _METHODS, ""),
        ("12c", "The type of model, how it was built, and its internal validation", *building),
        ("12d, 23b", "Differences between centres", "By centre", "Say whether there were several centres."),
        ("12e", "The measures and plots of performance", _METHODS, ""),
        ("12f, 24", "Any updating of the model, and its result", *updating),
        ("12g", "How the predictions were computed", "To repeat this run", "Share model.lvq."),
        ("13", "How unequal class sizes were handled", _METHODS, ""),
        ("14", "What was done about fairness", "By subgroup", "Choose the subgroups that matter, and discuss them."),
        ("15", "What the model gives, and how its cut-off was chosen", "Cut-offs", "Say why this suits its use."),
        ("16, 20c", "How evaluation and training data differ", "The markers that moved", "Compare any second cohort."),
        ("18e, 18f", "Access to the data and the code", "To repeat this run", "Say where they are."),
        ("20a", "The flow of participants", "Flow of samples", "Add those who were left out before this table."),
        ("20b", "What the participants are like", "Participants", "Add what the table does not hold."),
        ("21", "The numbers of participants and of cases", "Flow of samples", ""),
        ("22", "The full model", "The formula", "Share model.lvq, or its calculator."),
        ("23a", "Performance with intervals, also in key subgroups", "How well it predicts", ""),
    ]
    rows = [
        [item, asked, place if place and (place not in _TABLES or _TABLES[place] in tables) else "No", task]
        for item, asked, place, task in items
    ]
    return PaperTable(
        "tripod", "TRIPOD+AI checklist", "", ["Item", "Asks for", "In this report", "For the author"], rows
    )
