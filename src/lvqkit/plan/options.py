"""The options of a study, and the plan that holds them all. Each is a keyword of `analyze`, a flag and a key."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Final, Literal, Self

from lvqkit._base.checks import check_count, check_number, check_share, refusal
from lvqkit._base.options import Options, declared, option, several
from lvqkit.tables.options import TableOptions

MULTICENTRE: Final = "multicentre"
# The options that set a trained model's parameters, each with the parameter's name.
PARAMETERS = {
    "prototypes": "prototypes_per_class",
    "rank": "n_components",
    "regularization": "regularization",
    "beta": "beta",
    "sparsity": "sparsity",
    "loss": "loss",
}
# For messages from the estimators: the option that stands for each of their parameters.
OPTION_FOR = {name: option for option, name in PARAMETERS.items()} | {
    "n_features": "panel",
    "etas": "eta",
    "n_splits": "splits",
}
# The options that most studies need, which the help lists first.
EVERYDAY_OPTIONS = ("target", "time", "positive", "samples", "drop", "groups", "centre", "clinical", "panel", "horizon")
# The options that only some kinds of outcome have. Any other kind refuses them.
OPTIONS_OF_KIND = {
    "classes": (
        *("positive", "sensitivity", "specificity", "prevalence", "classes", "merge", "min_class_size"),
        *("balance", "scoring", "model", *PARAMETERS, "threshold", "validation", "reject"),
    ),
    "ordered": ("order", "classes", "merge", "min_class_size"),
    "continuous": (),
    "survival": ("merge", "time", "positive", "censored", "horizon"),
}


def by_assay(value: str | tuple[str, ...]) -> dict[str, str]:
    """An option's choice for each assay that it names and, under the empty name, for the others."""
    choices = {}
    for text in several(value):
        assay, _, choice = text.rpartition("=")
        choices[assay] = choice
    return choices


def _check_seed(name: str, seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise refusal(name, f"between 0 and {2**32 - 1}", seed)


def _check_resamples(name: str, count: int) -> None:
    if count:
        check_count(name, count, 2)


@dataclass(frozen=True, kw_only=True)
class Preparing(Options):
    """The options for the values' preparation. Each step is fitted inside every fold, and stored with the model."""

    title = "What is done to the values"

    normalize: Literal["none", "total", "pqn", "clr"] = option(
        "none",
        "Take each row's depth or dilution out of the assay: by its total, by its median quotient, or as centred "
        "log-ratios. NAME=METHOD is for one of several assays, here and for the scale and the gaps.",
        is_by_assay=True,
        label="Normalisation",
    )
    logged: bool | None = option(
        None,
        "Whether the assay's values are logarithms, which are normalised by a shift. It is asked where they may be.",
        label="Values are logarithms",
    )
    scale: Literal["auto", "linear", "log", "rank"] = option(
        "auto",
        "The scale of each column. auto tames skewed columns and wild values; linear leaves all as they are.",
        is_by_assay=True,
    )
    impute: Literal["mean", "median", "low", "knn"] = option(
        "mean",
        "What a gap in the assay gets. low is half of the column's least value, and knn follows similar rows.",
        is_by_assay=True,
        label="Gaps",
    )


@dataclass(frozen=True, kw_only=True)
class Diagnosing(Options):
    """The options for the positive class, the cut-off and the prevalence."""

    title = "For a diagnostic test"

    positive: str | None = option(
        None,
        "The class that sensitivity is about or, for a prognosis, the status that is the event. It is guessed only "
        "where that is safe, as beside a control.",
        label="Positive class",
    )
    sensitivity: float | None = option(
        None,
        "Choose the cut-off for this sensitivity, such as 0.9, and store it in the model.",
        label="Needed sensitivity",
        check=check_share,
        excludes=("specificity",),
    )
    specificity: float | None = option(None, "Or for this specificity.", label="Needed specificity", check=check_share)
    prevalence: float | None = option(
        None,
        "The positive class's share in the population, for the probabilities and the predictive values. By default "
        "they are for the table's own mix.",
        check=check_share,
    )


@dataclass(frozen=True, kw_only=True)
class Prognosing(Options):
    """The options for a time to an event."""

    title = "For a prognosis"

    horizon: float | None = option(
        None,
        "The time by which risks are given, in the unit of the follow-up. By default a round time that enough reach.",
        check=partial(check_number, positive=True),
    )
    censored: tuple[str, ...] = option(
        (), "A further level of the status that counts as the end of follow-up without the event.", label="Censored"
    )


@dataclass(frozen=True, kw_only=True)
class Selecting(Options):
    """The options for the selection of features."""

    title = "How features are selected"

    panel: int | Literal["auto"] | None = option(
        None,
        "Find a small panel, of this many features or auto, instead of the short list and the test against noise.",
        label="Panel size",
        check=check_count,
    )
    include: tuple[str, ...] = option(
        (), "Keep a feature whatever the data say, such as an established marker.", label="Always include"
    )
    threshold: float | Literal["noise"] = option(
        "noise",
        "Select by a relevance above this number, not by a test against noise. 0 with a sparsity lets the model alone "
        "choose.",
        check=check_number,
    )
    fdr: float = option(
        0.05,
        "The false discovery rate at which a feature is tentative.",
        label="False discovery rate",
        check=check_share,
    )
    resamples: int = option(
        0,
        "Repeat the selection on this many random halves to see how often each feature is chosen. By default the "
        "folds are counted.",
        check=_check_resamples,
    )
    validation: Literal["mutation", "holdout", "cv"] = option("mutation", "How the number of prototypes is chosen.")
    reject: Literal["full", "relaxed", "none"] = option(
        "full", "For lgmlvq, how many of the local matrices must use a feature: most, half or one."
    )


@dataclass(frozen=True, kw_only=True)
class Modelling(Options):
    """The options for the model and its cross-validation."""

    title = "The model's settings"

    model: Literal["auto", "gmlvq", "lgmlvq", "grlvq", "glvq", "angle", "multicentre"] | None = option(
        None,
        "By default auto: one matrix averaged over its penalty, or a trained model where the border bends. multicentre "
        "never bends. The others are trained: one matrix, local matrices, one weight a feature, plain distance or "
        "angles. A setting of a trained model, such as its rank, implies gmlvq, as does a sweep.",
    )
    loss: Literal["margin", "soft"] | None = option(
        None, "The margin loss of GLVQ, or the soft one of a mixture. By default margin, and soft for a sparse model."
    )
    sparsity: float | Literal["auto"] | None = option(
        None,
        "Let a trained model give features a relevance of exactly zero: auto, or a strength from about 0.002 to 2. By "
        "default only the last step of a selection does so, to find a short list among the selected features; 0 never "
        "does.",
        check=check_number,
    )
    prototypes: int = option(1, "Prototypes a class; a selection searches upwards from here.", check=check_count)
    rank: int | None = option(None, "Limit the rank of the matrices.", check=check_count)
    regularization: float | None = option(
        None, "The penalty eta. By default 0.04 divided by the rank.", check=check_number
    )
    beta: float | None = option(
        None, "The steepness of the margin loss. By default 4.", check=partial(check_number, positive=True)
    )
    balance: bool = option(True, "Give every class the same total weight.", label="Balance the classes")
    scoring: Literal["balanced_accuracy", "accuracy", "f1_macro"] = option(
        "balanced_accuracy", "The score to choose by and report."
    )
    folds: int = option(5, "Folds for the held-out score.", check=partial(check_count, least=2))
    seed: int = option(0, "The same seed gives the same result.", check=_check_seed)


@dataclass(frozen=True, kw_only=True)
class Studying(Options):
    """The keys of a plan that are no flags, since a command's name and argument give them."""

    title = "The study"

    data: Path | None = option(
        None, "The table. A path counts from the folder of this file.", label="Table", is_flag=False
    )
    select: bool = option(
        True, "Whether features are selected. The commands select and train say so themselves.", is_flag=False
    )


@dataclass(frozen=True, kw_only=True)
class Plan(Studying, TableOptions, Preparing, Diagnosing, Prognosing, Selecting, Modelling):
    """All options of a study. Once resolved, it names every column that is no plain feature, and no data frame."""

    paired: bool = False  # whether the groups are subjects with rows in several classes. It follows from the table
    # The table's own mix, which stratified folds share. With centres, each fold takes that of its training rows.
    class_shares: tuple[float, ...] = ()

    @property
    def model_name(self) -> str:
        """The model that was named, or else the one that the other options imply."""
        if self.model is not None:
            return self.model
        settings = declared(Plan)
        is_trained = any(getattr(self, name) != settings[name].default for name in (*PARAMETERS, "threshold"))
        return "gmlvq" if is_trained else "auto"

    @property
    def averages(self) -> bool:
        """Whether the study fits the averaged model."""
        return self.model_name in ("auto", MULTICENTRE)

    @property
    def panel_size(self) -> int | None:
        """The size of the panel, if it is fixed."""
        return None if self.panel == "auto" else self.panel

    @property
    def moves_cutoff(self) -> bool:
        """Whether the cut-off is chosen for a sensitivity or a specificity."""
        return self.sensitivity is not None or self.specificity is not None

    def of_assay(self, name: str = "") -> Self:
        """The plan with each option's one choice for this assay or, without a name, for all other columns."""
        changes: dict[str, Any] = {}
        for declaration in declared(Preparing).values():
            if declaration.is_by_assay:
                choices = by_assay(getattr(self, declaration.name))
                changes[declaration.name] = choices.get(name, choices.get("", declaration.default))
        return replace(self, **changes)

    @property
    def column_scale(self) -> str:
        """The scale that is applied. Logarithms are not taken twice, and angles need the columns' own zeros."""
        are_logarithms = self.normalize == "clr" or self.logged
        if self.scale == "log" and are_logarithms:
            return "linear"
        if self.scale == "auto" and self.model == "angle":
            return "linear"
        return self.scale
