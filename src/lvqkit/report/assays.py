"""What each assay adds, in words and as a table."""

from collections.abc import Iterator

from lvqkit._base.notes import counted
from lvqkit.report.numbers import difference, percent, rounded, with_interval
from lvqkit.report.paper_tables import PaperTable
from lvqkit.study.assays import Gain
from lvqkit.study.result import Analysis
from lvqkit.tables.schema import CLINICAL


def gains(analysis: Analysis) -> Iterator[str]:
    """For the first screen."""
    if analysis.added_value is not None:
        yield _over_the_chart(analysis.added_value, len(analysis.table.X))
    elif CLINICAL in analysis.table.schema.roles.values() and len(analysis.table.schema.measurements):
        yield "Too few samples have every clinical column to say what is added to those."
    if len(analysis.assays) > 1 and analysis.beats_chance:
        yield _between_assays(analysis)


def _over_the_chart(gain: Gain, n_rows: int) -> str:
    verdict = "add to" if gain.is_clear else "add nothing clear to" if gain.is_negligible else "may add to"
    count = len(gain.part.truth.y)
    among = f", on the {counted(count, 'sample')} that have them all" * (count < n_rows)
    whole, part = (rounded(one.auc.value, "auc") for one in (gain.whole, gain.part))
    return (
        f"The measurements {verdict} the clinical columns: the AUC is {whole}, and {part} with those alone{among}. "
        f"The gain is {difference(gain.auc)}{', which chance could explain' * (verdict == 'may add to')}."
    )


def _between_assays(analysis: Analysis) -> str:
    assays = analysis.assays
    added = {name: one.from_it for name, one in assays.items() if one.from_it is not None}
    enough = sorted(
        (name for name, one in assays.items() if one.does_as_well), key=lambda name: -assays[name].alone.auc.value
    )
    # Assays that repeat each other each add nothing, yet one of them is needed.
    idle = [name for name, gain in added.items() if gain.is_negligible and name not in enough[:1]]
    sentences = [f"The assay “{name}” adds to the rest." for name, gain in added.items() if gain.is_clear]
    if enough:
        auc = rounded(assays[enough[0]].alone.auc.value, "auc")
        sentences.append(f"“{enough[0]}” alone does as well as all together (AUC {auc}), which would save tests.")
    sentences += [f"“{name}” adds nothing to the rest that this study can show." for name in idle]
    if len(idle) > 1 and not enough:
        sentences.append("That holds for leaving out one of them, not for several.")
    return " ".join(sentences) or "It is not clear which assay adds to the others."


def assay_table(analysis: Analysis) -> Iterator[PaperTable]:
    if not analysis.assays:
        return
    counts, relevances = analysis.table.assay_counts, analysis.relevances
    used = analysis.is_used & analysis.has_finding
    rows = [
        [
            name,
            f"{counts[name]:,}",
            f"{used[one.features].sum():,} of {len(one.features):,}",
            percent(float(relevances[one.features].sum())) * analysis.has_finding,
            with_interval(one.alone.auc, "auc"),
            difference(one.over_it.auc),
            difference(one.from_it.auc) if one.from_it else "",
        ]
        for name, one in analysis.assays.items()
    ]
    together = [f"{len(analysis.table.X):,}", f"{used.sum():,} of {len(used):,}", "100%" * analysis.has_finding]
    rows.append(["All together", *together, with_interval(analysis.held_out.auc, "auc"), "", ""])
    header = ["Assay", "Samples", "Features used", "Share of relevance", "AUC", "The rest adds", "It adds to the rest"]
    caption = (
        "Each AUC is of that assay alone, on the samples that have every assay and in the same folds. The last two "
        "columns are gains in AUC, with 95% intervals. A large share says that the model leans on an assay, not that "
        "it needs it."
    )
    caption += " The rest includes the clinical columns." * (CLINICAL in analysis.table.schema.roles.values())
    yield PaperTable("assays", "What each assay adds", caption, header, rows, [len(rows) - 1])


def assay_methods(analysis: Analysis) -> Iterator[str]:
    if analysis.assays:
        sizes = "; ".join(f"{name}, {counted(len(one.features), 'feature')}" for name, one in analysis.assays.items())
        yield f"Each assay ({sizes}) was also scored alone, and the rest without it, in the same folds."
    has_clinical = CLINICAL in analysis.table.schema.roles.values() and len(analysis.table.schema.measurements) > 0
    if len(analysis.assays) + has_clinical > 1:
        each = "each assay" + " and for the clinical features" * has_clinical
        if analysis.noise:
            yield f"Thresholds were set separately for {each}, with equal shares of the error rates."
        if analysis.trained is None:
            yield "The discriminants were fitted also with each set of over 30 features scaled to the variance of 30."
        else:
            yield "In a model of all features, a set of more than 30 started with the total variance of 30."
    if gain := analysis.added_value:
        yield (
            "Added value was the paired difference in AUC from ridge logistic regression on the clinical features, on "
            f"the {counted(len(gain.part.truth.y), 'sample')} that had them all."
        )
