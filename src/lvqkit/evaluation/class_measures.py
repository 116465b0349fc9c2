"""The measures of a diagnostic test. To add one, write its function and list it in `MEASURES`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from lvqkit._base.arrays import Array
from lvqkit.evaluation.bootstrap import HELD_OUT_WORTH, Estimate, PseudoCounts, Replicates
from lvqkit.evaluation.class_confusion import accuracy, balanced_accuracy, macro_f1
from lvqkit.evaluation.measure import Measure


@dataclass(frozen=True)
class OneVsRest:
    """The rows of one class (cases) and of all others (controls), under a batch of B bootstrap replicates.

    The four counts are weighted, include the pseudo-counts, and have the shape (B,).
    """

    case_probability: Array  # of that class
    control_probability: Array  # rising
    is_case_called: Array  # whether the model named that class
    is_control_called: Array
    case_weights: Array  # cases x B
    control_weights: Array  # controls x B
    pseudo: PseudoCounts

    @classmethod
    def of(cls, is_case: Array, probability: Array, is_called: Array, replicates: Replicates) -> "OneVsRest":
        """Split each row's probability of the class, its call and its weights into those of cases and of controls."""
        controls = np.flatnonzero(~is_case)[np.argsort(probability[~is_case])]
        return cls(
            case_probability=probability[is_case],
            control_probability=probability[controls],
            is_case_called=is_called[is_case],
            is_control_called=is_called[controls],
            case_weights=replicates.weights[is_case],
            control_weights=replicates.weights[controls],
            pseudo=replicates.pseudo_counts,
        )

    @cached_property
    def case_total(self) -> Array:
        """The total weight of the cases in each replicate, without pseudo-counts."""
        return self.case_weights.sum(axis=0)

    @cached_property
    def control_total(self) -> Array:
        """The total weight of the controls in each replicate, without pseudo-counts."""
        return self.control_weights.sum(axis=0)

    @property
    def true_positives(self) -> Array:
        return self.is_case_called @ self.case_weights + self.pseudo.true_positives

    @property
    def true_negatives(self) -> Array:
        return ~self.is_control_called @ self.control_weights + self.pseudo.true_negatives

    @property
    def positives(self) -> Array:
        """True positives and false negatives together."""
        return self.case_total + self.pseudo.true_positives + self.pseudo.false_negatives

    @property
    def negatives(self) -> Array:
        """True negatives and false positives together."""
        return self.control_total + self.pseudo.true_negatives + self.pseudo.false_positives


def auc(rows: OneVsRest) -> Array:
    """The area under the ROC curve in each replicate: (concordant pairs + tied pairs / 2) / all pairs.

    A pair is a case and a control, and is concordant if the case has the higher probability (Hanley and McNeil 1982).
    Its weight is the product of theirs. A made-up row ties with all others.
    """
    cumulative = np.zeros((len(rows.control_weights) + 1, rows.control_weights.shape[1]))
    np.cumsum(rows.control_weights, axis=0, out=cumulative[1:])
    below = cumulative[np.searchsorted(rows.control_probability, rows.case_probability, "left")]
    below_or_tied = cumulative[np.searchsorted(rows.control_probability, rows.case_probability, "right")]
    twice_concordant = np.einsum("ij,ij->j", rows.case_weights, below + below_or_tied)
    real_pairs = rows.case_total * rows.control_total
    pairs = (rows.case_total + rows.pseudo.true_positives / 2) * (rows.control_total + rows.pseudo.true_negatives / 2)
    return (twice_concordant + pairs - real_pairs) / 2 / pairs


def sensitivity(rows: OneVsRest) -> Array:
    """The share of the cases that are called cases, TP / (TP + FN), in each replicate."""
    return rows.true_positives / rows.positives


def specificity(rows: OneVsRest) -> Array:
    """The share of the controls that are not called cases, TN / (TN + FP), in each replicate."""
    return rows.true_negatives / rows.negatives


# In a meaning, {cases} and {controls} stand for the names of the two sides.
AUC = Measure("auc", "AUC", "0.5 is chance, 1 perfect", auc, chance=0.5)
SENSITIVITY = Measure("sensitivity", "sensitivity", "of {cases} found", sensitivity, is_share=True)
SPECIFICITY = Measure("specificity", "specificity", "of {controls} cleared", specificity, is_share=True)
MEASURES = (AUC, SENSITIVITY, SPECIFICITY)

PPV = Measure("ppv", "positive predictive value", "of positive calls are right", is_share=True)
NPV = Measure("npv", "negative predictive value", "of negative calls are right", is_share=True)
PAIRED = Measure("paired", "subjects in the right order", "50% is chance", chance=0.5, is_share=True)


def predictive_values(sensitivity: Array, specificity: Array, prevalence: float) -> dict[str, Array]:
    """The PPV, TP / (TP + FP), and the NPV, TN / (TN + FN), in a population with this prevalence (Bayes's rule)."""
    true_positives = prevalence * sensitivity
    false_negatives = prevalence * (1 - sensitivity)
    true_negatives = (1 - prevalence) * specificity
    false_positives = (1 - prevalence) * (1 - specificity)
    with np.errstate(invalid="ignore"):
        return {
            PPV.name: true_positives / (true_positives + false_positives),
            NPV.name: true_negatives / (true_negatives + false_negatives),
        }


_BALANCED = "the mean share of each class that is called rightly"
SCORINGS = {
    "balanced_accuracy": Measure("balanced_accuracy", "balanced accuracy", _BALANCED, balanced_accuracy, is_share=True),
    "accuracy": Measure("accuracy", "accuracy", "", accuracy, is_share=True),
    "f1_macro": Measure("f1_macro", "macro F1 score", "", macro_f1, is_share=True),
}


def baseline_of(y: Array, n_classes: int, scoring: str) -> tuple[float, str]:
    """The best score for these class indices without looking at the features, and in words how it is reached."""
    rule = "guessing by the classes' shares" if scoring == "f1_macro" else "always naming the largest class"
    score = np.bincount(y).max() / len(y) if scoring == "accuracy" else 1 / n_classes
    return float(score), rule


def paired_concordance(y: Array, divisions: list[Array], subjects: Array) -> Estimate:
    """The share of subjects whose rows the probabilities put in the right order, with Jeffreys's interval.

    It is averaged over the probabilities (rows x classes) of several divisions into folds.
    """
    shares = np.mean([_in_right_order(y, probabilities, subjects) for probabilities in divisions], axis=0)
    value = float(shares.mean())
    n = HELD_OUT_WORTH * len(shares)
    low, high = special.betaincinv(n * value + 0.5, n * (1 - value) + 0.5, [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value))


def _in_right_order(y: Array, probabilities: Array, subjects: Array) -> Array:
    """For each subject with rows in several classes, the share of its pairs of classes that are in the right order.

    Classes a and b are so if the mean log-odds of a against b are higher in its rows of a. A tie counts as half.
    """
    n_subjects = subjects.max() + 1
    n_classes = probabilities.shape[1]
    sums = np.zeros((n_subjects, n_classes, n_classes))
    counts = np.zeros((n_subjects, n_classes, 1))
    np.add.at(sums, (subjects, y), np.log(np.maximum(probabilities, 1e-300)))
    np.add.at(counts, (subjects, y), 1)
    means = sums / np.where(counts > 0, counts, np.nan)  # subjects x true classes x predicted classes
    a, b = np.triu_indices(n_classes, 1)
    is_right = (np.sign(means[:, a, a] - means[:, a, b] - means[:, b, a] + means[:, b, b]) + 1) / 2
    return np.nanmean(is_right[~np.isnan(is_right).all(axis=1)], axis=1)
