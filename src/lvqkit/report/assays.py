"""What each assay adds to the others, and what all add to the clinical columns: in words and as a table."""

from collections.abc import Iterator

from lvqkit._base.notes import counted
from lvqkit.evaluation.comparison import NOTICEABLE, Comparison
from lvqkit.report.numbers import difference, in_brief, p_in_words, percent, rounded
from lvqkit.report.paper_tables import PaperTable
from lvqkit.study.result import Analysis
from lvqkit.tables.schema import CLINICAL


def gains(analysis: Analysis) -> Iterator[str]:
    """Paragraphs for the first screen: what the measurements add to the clinical columns, and what each assay adds."""
    if analysis.added_value is not None:
        sentences = _added_value(analysis.added_value, len(analysis.table.X))
        if analysis.added_value.adds_value and not analysis.is_used[analysis.table.schema.measurements].any():
            sentences += " The test is of all measurements together: the short list does without them."
        yield sentences
    elif _has_clinical_beside_measurements(analysis):
        yield "Too few samples have every clinical column to say what is added to those."
    if len(analysis.assays) > 1 and analysis.beats_chance:
        yield _between_assays(analysis)


def _has_clinical_beside_measurements(analysis: Analysis) -> bool:
    """Whether the table has both clinical features and measurements."""
    schema = analysis.table.schema
    return CLINICAL in schema.roles.values() and len(schema.measurements) > 0


def _added_value(comparison: Comparison, n_rows: int) -> str:
    """In words, whether the measurements add to the clinical columns, with both concordances and their difference."""
    verdict = "add nothing clear to" if comparison.is_negligible else "may add to"
    doubt = "" if comparison.is_negligible else ", which chance could explain"
    if comparison.adds_value:
        verdict = "add to"
        doubt = ", which is small" if comparison.lead.value <= NOTICEABLE else ""
    measure = comparison.ours.measure
    count = len(comparison.ours.truth)
    among = f", on the {counted(count, 'sample')} that have them all" if count < n_rows else ""
    whole = rounded(comparison.ours.concordance.value, measure)
    alone = rounded(comparison.other.concordance.value, measure)
    return (
        f"The measurements {verdict} the clinical columns ({p_in_words(comparison.p_value)}): the {measure.label} is "
        f"{whole}, and {alone} with those alone{among}. The gain is {difference(comparison.lead)}{doubt}."
    )


def _between_assays(analysis: Analysis) -> str:
    """In words, which assays add to the rest, which one alone does as well as all, and which add nothing."""
    assays = analysis.assays
    measure = analysis.held_out.measure
    added = {name: assay.beside_rest for name, assay in assays.items() if assay.beside_rest is not None}
    sufficient = [name for name, assay in assays.items() if assay.does_as_well]
    best = max(sufficient, key=lambda name: assays[name].alone.concordance.value, default=None)
    # Assays that repeat each other each add nothing, yet one of them is needed.
    idle = [name for name, gain in added.items() if gain.is_negligible and name != best]
    sentences = [f"The assay “{name}” adds to the rest." for name, gain in added.items() if gain.is_clear]
    if best is not None:
        value = rounded(assays[best].alone.concordance.value, measure)
        sentences.append(
            f"“{best}” alone does about as well as all together ({measure.label} {value}), which would save tests."
        )
    sentences += [f"“{name}” adds nothing to the rest that this study can show." for name in idle]
    if len(idle) > 1 and best is None:
        sentences.append("That holds for leaving out one of them, not for several.")
    return " ".join(sentences) or "It is not clear which assay adds to the others."


def assay_table(analysis: Analysis) -> Iterator[PaperTable]:
    """A table of each assay's samples, features used, share of relevance, concordance alone and gains, if any."""
    if not analysis.assays:
        return
    measure = analysis.held_out.measure
    is_used = analysis.is_used & analysis.has_finding
    rows = [
        [
            name,
            f"{analysis.table.assay_counts[name]:,}",
            f"{is_used[assay.features].sum():,} of {len(assay.features):,}",
            percent(float(analysis.relevances[assay.features].sum())) if analysis.has_finding else "",
            in_brief(assay.alone.concordance, measure),
            difference(assay.beside_it.lead),
            difference(assay.beside_rest.lead) if assay.beside_rest else "",
        ]
        for name, assay in analysis.assays.items()
    ]
    together = [f"{len(analysis.table.X):,}", f"{is_used.sum():,} of {len(is_used):,}"]
    together += ["100%" if analysis.has_finding else "", in_brief(analysis.held_out.concordance, measure)]
    rows.append(["All together", *together, "", ""])
    header = ["Assay", "Samples", "Features used", "Share of relevance", measure.title]
    header += ["The rest adds", "It adds to the rest"]
    caption = (
        f"Each {measure.label} is of that assay alone, on the samples that have every assay and in the same folds. The "
        f"last two columns are gains in {measure.label}, with 95% intervals. A large share says that the model leans "
        "on an assay, not that it needs it."
    )
    if CLINICAL in analysis.table.schema.roles.values():
        caption += " The rest includes the clinical columns."
    yield PaperTable("assays", "What each assay adds", caption, header, rows, [len(rows) - 1])


def assay_methods(analysis: Analysis) -> Iterator[str]:
    """Sentences for a methods paragraph on how assays and clinical columns were weighted, tested and compared."""
    if analysis.assays:
        sizes = (f"{name}, {counted(len(assay.features), 'feature')}" for name, assay in analysis.assays.items())
        yield f"Each assay ({'; '.join(sizes)}) was also scored alone, and the rest without it, in the same folds."
    has_clinical = _has_clinical_beside_measurements(analysis)
    if len(analysis.assays) + has_clinical > 1:
        each = "each assay and for the clinical features" if has_clinical else "each assay"
        if analysis.noise:
            yield f"Thresholds were set separately for {each}, with equal shares of the error rates."
        if analysis.trained is None:
            yield "The discriminants were fitted also with each set of over 30 features scaled to the variance of 30."
        else:
            yield "In a model of all features, a set of more than 30 started with the total variance of 30."
    if added := analysis.added_value:
        yield (
            f"Added value was the paired difference in {added.ours.measure.label} from ridge "
            f"{analysis.comparator.label} on the clinical features, on the {counted(len(added.ours.truth), 'sample')} "
            "that had them all. Its p-value is from a score test of the held-out score beside those features [added]."
        )
