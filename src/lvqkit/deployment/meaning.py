"""What a call means, for a model of two classes with a positive one."""

from dataclasses import dataclass

from lvqkit.persistence.predictor import Predictor


@dataclass(frozen=True)
class Meaning:
    """A test's classes, its cut-off and its predictive values."""

    positive: str
    negative: str
    cutoff: float  # the risk from which the test is positive
    prevalence: float | None  # that the risks are for
    ill_among_positives: float | None  # by the held-out sensitivity and specificity, at that prevalence
    ill_among_negatives: float | None


def meaning_of(predictor: Predictor) -> Meaning | None:
    """What a model's calls mean; None if it has no cut-off.

    The predictive values follow from the prevalence p by Bayes' rule: of those who test positive,
    p · sensitivity / (p · sensitivity + (1 − p) · (1 − specificity)) are ill.
    """
    decision = predictor.model.decision
    cutoff = predictor.model.cutoff_probability
    if decision is None or cutoff is None:
        return None
    positive = str(predictor.classes[decision.positive])
    negative = str(predictor.classes[1 - decision.positive])
    prevalence = None if predictor.reference is None else float(predictor.reference.shares[decision.positive])
    if prevalence is None or predictor.provenance is None:
        return Meaning(positive, negative, cutoff, prevalence, None, None)
    study = predictor.provenance
    sensitivity = _short_of_certain(study.score["sensitivity"], study.classes[positive])
    specificity = _short_of_certain(study.score["specificity"], study.classes[negative])
    true_positives = prevalence * sensitivity
    false_negatives = prevalence * (1 - sensitivity)
    false_positives = (1 - prevalence) * (1 - specificity)
    true_negatives = (1 - prevalence) * specificity
    return Meaning(
        positive,
        negative,
        cutoff,
        prevalence,
        true_positives / (true_positives + false_positives),
        false_negatives / (false_negatives + true_negatives),
    )


def _short_of_certain(rate: float, n_subjects: int) -> float:
    """A rate that is kept half a subject away from 0 and 1, since 100% in a study is no promise."""
    return min(max(rate, 0.5 / n_subjects), 1 - 0.5 / n_subjects)


def in_words(meaning: Meaning) -> list[str]:
    """Sentences on the cut-off, and on what a positive and a negative result say."""
    lines = [f"The test is positive from a risk of {100 * meaning.cutoff:.3g}% of “{meaning.positive}”."]
    if meaning.ill_among_positives is not None and meaning.ill_among_negatives is not None:
        for result, share in (("positive", meaning.ill_among_positives), ("negative", meaning.ill_among_negatives)):
            lines.append(f"Of those who test {result}, {_how_many(share)} are “{meaning.positive}”.")
    if meaning.prevalence is not None:
        lines.append(f"This is for a population in which {100 * meaning.prevalence:.3g}% are “{meaning.positive}”.")
    return lines


def _how_many(share: float) -> str:
    """A share as a natural frequency."""
    if share >= 0.995:
        return "over 99 in 100"
    if share >= 0.01:
        return f"about {100 * share:.0f} in 100"
    return f"about {1000 * share:.0f} in 1,000" if share >= 0.001 else "under 1 in 1,000"
