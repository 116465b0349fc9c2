"""The steps that a plan takes between a table's raw rows and a classifier. Each acts on the columns of one role."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Message, Note, Option, counted, quoted
from lvqkit.core.preprocessing.base import Step, applied
from lvqkit.core.preprocessing.impute import NEIGHBOURS, Fill, Neighbours
from lvqkit.core.preprocessing.normalize import Divide, Level, check_amounts, may_be_logarithms, varying
from lvqkit.core.preprocessing.scale import Logarithm, Ranks, check_scale, unstandardised, with_scale
from lvqkit.plan.options import Plan
from lvqkit.plan.roles import DIVISOR, Places
from lvqkit.tables.schema import CLINICAL
from lvqkit.tables.table import Table

_SMALLEST_ASSAY = 8  # columns, among which a few markers do not set the level themselves
_NORMALISED = {
    "total": "to its total",
    "pqn": "by its median quotient to a reference (probabilistic quotient normalisation)",
    "clr": "by the centred log-ratio, with zeros set to half of a feature's least value and features seen in under 10% "
    "of the samples left out",
}
_SCALED = {
    "log": "Logarithms were taken, after adding half of the least positive value to features with zeros.",
    "rank": "Features were replaced by the normal scores of their ranks.",
}
_TAMED: dict[type, str] = {
    Logarithm: "Logarithms were taken of {} with a very long tail.",
    Ranks: "Skewness was reduced in {} by averaging the winsorised values with the normal scores of their ranks.",
}
_AS_PERCENTILES = (
    "Since most features were often at their least value, all were replaced by their percentiles, and those "
    "were weighted by their spread."
)
_TO_SCALE = {
    "log": "Take logarithms.",
    "rank": "Replace each value by its rank.",
    "auto": "Even out skewed columns, and limit the weight of extreme values.",
}
_FILLED = {
    "mean": "the feature's mean",
    "median": "the feature's median",
    "low": "half of the feature's least value",
    "knn": f"a local regression on the nearest sets of {NEIGHBOURS} similar training samples",
}


@dataclass(frozen=True)
class PlannedStep:
    """One step of the preparation. Its methods take a study's rows, whose columns are at the `places`."""

    plan: Plan
    places: Places
    columns: Array  # the features that it is about
    assay: str = ""  # their name, if the study has several
    is_levelling = False  # whether it takes each row's level out

    def check(self, table: Table) -> None:
        """Refuse values that the step cannot take, while their rows and columns can still be named."""

    def fitted(self, X: Array) -> tuple[Step, ...]:
        """The model's steps that this one stands for, fitted to these rows."""
        return ()

    def fit(self, X: Array) -> tuple[tuple[Step, ...], Array]:
        """The fitted steps, and the rows after them, which are those to train on."""
        steps = self.fitted(X)
        return steps, applied(steps, X)

    def intention(self, table: Table) -> str:
        """What the step will do, in plain words; empty if it changes nothing."""
        raise NotImplementedError

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        """What the step did, for a paper's methods; empty if it changed nothing."""
        raise NotImplementedError


class Normalising(PlannedStep):
    """Takes each row's level, such as its depth or dilution, out of the assay."""

    is_levelling = True

    def check(self, table: Table) -> None:
        assay = self.places.assay
        if len(assay) < 2:
            raise InputError(Note("unused_option", "{@normalize} needs several columns of an assay.", "Leave it out."))
        if self.plan.only and len(assay) < _SMALLEST_ASSAY:
            text = "{@normalize} would take each row's level from the {count} columns of {@only}, which is too few."
            remedy = "Use the whole assay, and name the markers with {@include}; or leave out {@normalize}."
            raise InputError(
                Note("small_assay", text, remedy, answers=[Option("include"), Option("normalize")], count=len(assay))
            )
        _check_logged(self.plan, table.X[:, assay], self.assay)
        if not self.plan.logged:
            check_amounts(table.X[:, assay], [table.feature_names[i] for i in assay], table.row_name)

    def fitted(self, X: Array) -> tuple[Step, ...]:
        return (Level.fit(X, self.places.assay, self.plan.normalize, bool(self.plan.logged)),)

    def intention(self, table: Table) -> str:
        return f"Normalise each row of the assay {_NORMALISED[self.plan.normalize]}."

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        shift = ", and was subtracted, since the values were logarithms" if self.plan.logged else ""
        has_clinical_features = len(self.places.having(CLINICAL)) > 0 and not self.assay
        apart = ", apart from its clinical features" if has_clinical_features else ""
        level = f"Its level was read off the features that nearly all training samples had{shift}."
        return f"Each sample was normalised {_NORMALISED[self.plan.normalize]}{apart}. {level}"


class Dividing(PlannedStep):
    """Divides each value of the assay by its row's value in the divisor's column."""

    is_levelling = True

    def check(self, table: Table) -> None:
        schema = table.input_schema
        if self._divisor_name(table) in schema.levels or not len(self.places.assay):
            text = "{@divide_by} needs a column of numbers, and an assay of numbers to divide by it."
            raise InputError(Note("bad_divisor", text, "Check {name}.", name=quoted(self._divisor_name(table))))
        _check_logged(self.plan, table.X[:, self.places.assay], self.assay)
        for step in self.fitted(table.inputs):
            step.check_rows(table.inputs, schema.feature_names, table.row_name)

    def fitted(self, X: Array) -> tuple[Step, ...]:
        divisor = int(self.places.having(DIVISOR)[0])
        return (Divide(varying(X, self.places.assay), divisor, bool(self.plan.logged)),)

    def intention(self, table: Table) -> str:
        return f"Divide each value of the assay by {quoted(self._divisor_name(table))}."

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        return f"Each value of the assay was divided by the sample's {self._divisor_name(table)}."

    def _divisor_name(self, table: Table) -> str:
        return table.input_schema.features[self.places.having(DIVISOR)[0]][0]


class Filling(PlannedStep):
    """Fills the assay's gaps. A gap that no step fills gets the mean, when the rows are standardised."""

    def fitted(self, X: Array) -> tuple[Step, ...]:
        if self.plan.impute == "knn":
            return (Neighbours.fit(X, self.places.assay),) if len(self.places.assay) else ()
        return () if self.plan.impute == "mean" else (Fill.fit(X, self.places.assay, self.plan.impute),)

    def intention(self, table: Table) -> str:
        return f"Fill gaps with {self._filling_in_words(table)}." if self._has_gaps(table) else ""

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        return f"Missing values were replaced by {self._filling_in_words(table)}." if self._has_gaps(table) else ""

    def _has_gaps(self, table: Table) -> bool:
        return bool(np.isnan(table.X[:, self.columns]).any())

    def _filling_in_words(self, table: Table) -> str:
        n_gaps = np.isnan(table.X).sum(axis=0)
        n_in_assay = n_gaps[self.places.assay].sum()
        if self.plan.impute == "mean" or not n_in_assay:
            return _FILLED["mean"]
        if n_gaps[self.columns].sum() > n_in_assay:
            return _FILLED[self.plan.impute] + ", or by the mean in clinical and categorical features"
        return _FILLED[self.plan.impute]


class Scaling(PlannedStep):
    """Puts each column on its scale: logarithms, ranks, or what its skew asks for."""

    def check(self, table: Table) -> None:
        check_scale(table.X[:, self.columns], self.plan.column_scale, [table.feature_names[i] for i in self.columns])

    def fit(self, X: Array) -> tuple[tuple[Step, ...], Array]:
        for_all = not self.plan.select and not self.plan.averages  # the averaged model takes percentiles by itself
        steps, part = with_scale(X.take(self.columns, axis=1), np.ones(len(X)), self.plan.column_scale, for_all=for_all)
        scaled = np.array(X, dtype=float)
        scaled[:, self.columns] = part
        return tuple(step.among(self.columns) for step in steps), scaled

    def intention(self, table: Table) -> str:
        return _TO_SCALE.get(self.plan.column_scale, "")

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        if self.plan.column_scale != "auto":
            return _SCALED.get(self.plan.column_scale, "")
        if np.isin(unstandardised(fitted), self.columns).any():
            return _AS_PERCENTILES
        counts: Counter[type] = Counter()
        for step in fitted:
            if isinstance(step, Logarithm | Ranks):
                counts[type(step)] += int(np.isin(step.columns, self.columns).sum())
        texts = [text.format(counted(counts[kind], "feature")) for kind, text in _TAMED.items() if counts.get(kind)]
        tamed = " ".join(texts) if counts else "Skewed features were transformed towards a normal distribution."
        masked = "In near-normal features, outliers beyond 30 median absolute deviations were masked in training."
        return f"{tamed} {masked}".lstrip()


def _check_logged(plan: Plan, values: Array, assay: str) -> None:
    """Refuse to level an assay whose values may be logarithms, until the user has said whether they are."""
    if plan.logged is not None or not may_be_logarithms(values):
        return
    text = "Are the values{of} logarithms? They run from {low:.3g} to {high:.3g}. Dividing those makes false markers."
    non_zero = values[values != 0]
    raise InputError(
        Note(
            "logged",
            text,
            "{Pass} {@logged=True} or {@logged=False}.",
            answers=[Option("logged", True), Option("logged", False)],
            low=np.nanmin(non_zero),
            high=np.nanmax(non_zero),
            of=f" of {quoted(assay)}" if assay else "",
        )
    )


def steps_of(plan: Plan, places: Places) -> list[PlannedStep]:
    """A plan's steps in their order: those of each assay, and then those of the features that belong to none."""
    features = np.arange(places.features.stop)
    common_plan = plan.of_assay()
    if not places.assays:
        divides = len(places.having(DIVISOR)) > 0
        return [kind(common_plan, places, features) for kind in _kinds(common_plan, divides)]
    steps: list[PlannedStep] = []
    others = features
    for name, columns in places.assays.items():
        assay_plan = replace(plan.of_assay(name), logged=plan.logged and name in places.logarithms)
        kinds = _kinds(assay_plan, divides=name == places.divided)
        steps += [kind(assay_plan, replace(places, assay=columns), columns, name) for kind in kinds]
        others = np.setdiff1d(others, columns)
    if len(others):
        clinical_plan = replace(common_plan, normalize="none", impute="mean", logged=None)
        without_assay = replace(places, assay=others[:0])
        steps += [kind(clinical_plan, without_assay, others, CLINICAL) for kind in _kinds(clinical_plan, divides=False)]
    return steps


def check_steps(plan: Plan, table: Table) -> list[Message]:
    """Refuse a table that one of the plan's steps cannot take. As a check of the plan, it has no notes to give."""
    places = Places.of(table, plan)
    if places.assays and len(places.having(DIVISOR)) and places.divided is None:
        text = "{@divide_by} is a column of the sample sheet, so it is not clear which assay to divide by it."
        raise InputError(Note("bad_divisor", text, "Put the column in that assay's file, and name it as ASSAY:COLUMN."))
    for step in steps_of(plan, places):
        step.check(table)
    return []


def _kinds(plan: Plan, divides: bool) -> Iterator[type[PlannedStep]]:
    """The kinds of step for one set of columns, in their order."""
    if divides:
        yield Dividing
    if plan.normalize != "none":
        yield Normalising
    # Rows are near each other on the final scale, whereas a low value is low on the raw one.
    yield from (Scaling, Filling) if plan.impute in ("knn", "mean") else (Filling, Scaling)


def in_words(plan: Plan, table: Table, describe: Callable[[PlannedStep], str]) -> Iterator[str]:
    """The descriptions of a plan's steps: each text once, with the assays that it is about unless those are all."""
    steps = steps_of(plan, Places.of(table, plan))
    assays_of_text = defaultdict(list)
    for step in steps:
        assays_of_text[describe(step)].append(step.assay)
    for text, assays in assays_of_text.items():
        if text and set(assays) == {step.assay for step in steps}:
            yield text
        elif text:
            yield f"For {' and '.join(assays)}: {text[0].lower()}{text[1:]}"
