"""What a call means, for a model of two classes with a positive one."""

from dataclasses import dataclass

from lvqkit.persistence.predictor import Predictor


@dataclass(frozen=True)
class Meaning:
    positive: str
    negative: str
    cutoff: float  # the risk from which the test is positive
    prevalence: float | None  # that the risks are for
    ill_among_positives: float | None  # by the held-out sensitivity and specificity, at that prevalence
    ill_among_negatives: float | None


def meaning_of(predictor: Predictor) -> Meaning | None:
    decision, cutoff = predictor.model.decision, predictor.model.cutoff_probability
    if decision is None or cutoff is None:
        return None
    positive, negative = (str(predictor.classes[c]) for c in (decision.positive, 1 - decision.positive))
    prevalence = None if predictor.reference is None else float(predictor.reference.shares[decision.positive])
    if prevalence is None or predictor.provenance is None:
        return Meaning(positive, negative, cutoff, prevalence, None, None)
    sensitivity, specificity = (predictor.provenance.score[name] for name in ("sensitivity", "specificity"))
    # A rate of 100% in a study is no promise: it counts as if half a subject had been missed.
    n_ill, n_well = (predictor.provenance.classes[label] for label in (positive, negative))
    sensitivity = min(max(sensitivity, 0.5 / n_ill), 1 - 0.5 / n_ill)
    specificity = min(max(specificity, 0.5 / n_well), 1 - 0.5 / n_well)
    true_positives, false_negatives = prevalence * sensitivity, prevalence * (1 - sensitivity)
    false_positives, true_negatives = (1 - prevalence) * (1 - specificity), (1 - prevalence) * specificity
    return Meaning(
        positive,
        negative,
        cutoff,
        prevalence,
        true_positives / (true_positives + false_positives),
        false_negatives / (false_negatives + true_negatives),
    )


def in_words(meaning: Meaning) -> list[str]:
    """The cut-off, and what a positive and a negative result say."""
    lines = [f"The test is positive from a risk of {100 * meaning.cutoff:.3g}% of “{meaning.positive}”."]
    if meaning.ill_among_positives is not None and meaning.ill_among_negatives is not None:
        for result, share in (("positive", meaning.ill_among_positives), ("negative", meaning.ill_among_negatives)):
            lines.append(f"Of those who test {result}, {_how_many(share)} are “{meaning.positive}”.")
    if meaning.prevalence is not None:
        lines.append(f"This is for a population in which {100 * meaning.prevalence:.3g}% are “{meaning.positive}”.")
    return lines


def _how_many(share: float) -> str:
    if share >= 0.995:
        return "over 99 in 100"
    if share >= 0.01:
        return f"about {100 * share:.0f} in 100"
    return f"about {1000 * share:.0f} in 1,000" if share >= 0.001 else "under 1 in 1,000"
