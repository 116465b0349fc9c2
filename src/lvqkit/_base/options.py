"""The options of a study. Each field is a keyword of `analyze` and a flag, with this default and this help."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin

from lvqkit._base.checks import check_choice, check_count
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note, Option


@dataclass(frozen=True)
class Modelling:
    """The classifier, and how it is scored.

    Parameters
    ----------
    model : {"gmlvq", "lgmlvq", "grlvq", "glvq", "angle", "auto"}, default="gmlvq"
        One matrix, local matrices, one weight a feature, plain distance, angles, or a search among the first three.
    loss : {"margin", "soft"}, optional
        The loss: the margin of GLVQ, or the soft one of a mixture. By default margin, and soft with a sparsity.
    sparsity : float or "auto", optional
        Let the model give features a relevance of exactly zero: auto, or a strength from about 0.002 to 2. By default
        only the last step of a selection does so, to find a short list among the selected features; 0 never does.
    prototypes : int, default=1
        Prototypes a class; a selection searches upwards from here.
    rank : int, optional
        Limit the rank of the matrices.
    regularization : float, optional
        The penalty eta. By default 0.04 divided by the rank.
    beta : float, optional
        The steepness of the loss. By default 4.
    balance : bool, default=True
        Give every class the same total weight.
    scoring : {"balanced_accuracy", "accuracy", "f1_macro"}, default="balanced_accuracy"
        The score to choose by and report.
    folds : int, default=5
        Folds for the held-out score.
    """

    model: Literal["gmlvq", "lgmlvq", "grlvq", "glvq", "angle", "auto"] = "gmlvq"
    loss: Literal["margin", "soft"] | None = None
    sparsity: float | Literal["auto"] | None = None
    prototypes: int = 1
    rank: int | None = None
    regularization: float | None = None
    beta: float | None = None
    balance: bool = True
    scoring: Literal["balanced_accuracy", "accuracy", "f1_macro"] = "balanced_accuracy"
    folds: int = 5


@dataclass(frozen=True)
class Preparing:
    """What is done to the values. Each step is fitted inside every fold, and stored with the model.

    Parameters
    ----------
    scale : {"auto", "linear", "log", "rank"}, default="auto"
        The scale of each column. auto tames skewed columns and wild values; linear leaves all as they are.
    normalize : {"none", "total", "pqn", "clr"}, default="none"
        Take out each row's depth or dilution: by its total, by its median quotient, or as centred log-ratios.
    impute : {"mean", "median", "low", "knn"}, default="mean"
        What a missing cell gets. low is half of the column's least value, and knn the mean of five similar rows.
    """

    scale: Literal["auto", "linear", "log", "rank"] = "auto"
    normalize: Literal["none", "total", "pqn", "clr"] = "none"
    impute: Literal["mean", "median", "low", "knn"] = "mean"


@dataclass(frozen=True)
class Selecting:
    """How features are selected.

    Parameters
    ----------
    panel : int or "auto", optional
        Find a small panel, of this many features or auto, instead of all that carry signal.
    include : columns
        Keep these features whatever the data say, such as an established marker.
    threshold : float or "noise", default="noise"
        Select by a relevance above this number, not by a test against noise. 0 with a sparsity lets the model alone
        choose.
    fdr : float, default=0.05
        The false discovery rate at which a feature is tentative.
    resamples : int, default=0
        Repeat the selection on this many random halves to see how often each feature is chosen. By default the
        folds are counted.
    validation : {"mutation", "holdout", "cv"}, default="mutation"
        How the number of prototypes is chosen.
    reject : {"full", "relaxed", "none"}, default="full"
        For lgmlvq, how many of the local matrices must use a feature: most, half or one.
    """

    panel: int | Literal["auto"] | None = None
    include: tuple[str, ...] = ()
    threshold: float | Literal["noise"] = "noise"
    fdr: float = 0.05
    resamples: int = 0
    validation: Literal["mutation", "holdout", "cv"] = "mutation"
    reject: Literal["full", "relaxed", "none"] = "full"


@dataclass(frozen=True)
class Diagnosing:
    """For a diagnostic study.

    Parameters
    ----------
    positive : str, optional
        The class that sensitivity is about. By default the evident one, such as case, disease, yes or 1.
    sensitivity : float, optional
        Choose the cut-off for this sensitivity, such as 0.9, and store it in the model.
    specificity : float, optional
        Or for this specificity.
    prevalence : float, optional
        The positive class's share in the population. It gives predictive values, probabilities for that population
        and a decision curve.
    """

    positive: str | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    prevalence: float | None = None


@dataclass(frozen=True)
class Running:
    """How the work is done.

    Parameters
    ----------
    seed : int, default=0
        The same seed gives the same result.
    jobs : int, default=-1
        Processes to use; -1 is one for each core.
    scheduler : str, optional
        Run on a Dask cluster: its address, or local to start one here.
    force : bool, default=False
        Replace an earlier result.
    """

    seed: int = 0
    jobs: int = -1
    scheduler: str | None = None
    force: bool = False


def check_options(options: Any) -> None:
    """The command's parser sees to the types and the choices, but a caller in Python has no parser."""
    for one in fields(options):
        value = getattr(options, one.name)
        if get_origin(one.type) is Literal:
            check_choice(one.name, value, get_args(one.type))
        elif one.type is bool and value not in (True, False):
            raise InputError(Note("bad_value", "{option} must be True or False.", option=Option(one.name)))
        elif one.type is int and one.name != "jobs":
            check_count(one.name, value, 0)
