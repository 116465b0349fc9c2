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
    "auto": "Tame skewed columns and wild values.",
}
_FILLED = {
    "mean": "the feature's mean",
    "median": "the feature's median",
    "low": "half of the feature's least value",
    "knn": f"a local regression on the nearest sets of {NEIGHBOURS} similar training samples",
}


@dataclass(frozen=True)
class PlannedStep:
    """Its methods take a study's rows, with the columns at the `places`."""

    plan: Plan
    places: Places
    columns: Array  # the features that it is about
    assay: str = ""  # their name, if the study has several
    is_levelling = False

    def check(self, table: Table) -> None:
        """Refuse values that it cannot take, while they can still be named."""

    def fitted(self, X: Array) -> tuple[Step, ...]:
        return ()

    def fit(self, X: Array) -> tuple[tuple[Step, ...], Array]:
        """Also gives the rows to train on."""
        steps = self.fitted(X)
        return steps, applied(steps, X)

    def intention(self, table: Table) -> str:
        """In plain words; empty if it changes nothing."""
        raise NotImplementedError

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        """For a paper's methods; empty if it changed nothing."""
        raise NotImplementedError


class Normalising(PlannedStep):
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
        shift = ", and was subtracted, since the values were logarithms" * bool(self.plan.logged)
        apart = ", apart from its clinical features" * bool(len(self.places.having(CLINICAL)) and not self.assay)
        level = f"Its level was read off the features that nearly all training samples had{shift}."
        return f"Each sample was normalised {_NORMALISED[self.plan.normalize]}{apart}. {level}"


class Dividing(PlannedStep):
    is_levelling = True

    def check(self, table: Table) -> None:
        schema = table.input_schema
        if self._name(table) in schema.levels or not len(self.places.assay):
            text = "{@divide_by} needs a column of numbers, and an assay of numbers to divide by it."
            raise InputError(Note("bad_divisor", text, "Check {name}.", name=quoted(self._name(table))))
        _check_logged(self.plan, table.X[:, self.places.assay], self.assay)
        for step in self.fitted(table.inputs):
            step.check_rows(table.inputs, schema.feature_names, table.row_name)

    def fitted(self, X: Array) -> tuple[Step, ...]:
        return (Divide(varying(X, self.places.assay), int(self.places.having(DIVISOR)[0]), bool(self.plan.logged)),)

    def intention(self, table: Table) -> str:
        return f"Divide each value of the assay by {quoted(self._name(table))}."

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        return f"Each value of the assay was divided by the sample's {self._name(table)}."

    def _name(self, table: Table) -> str:
        return table.input_schema.features[self.places.having(DIVISOR)[0]][0]


class Filling(PlannedStep):
    """A gap that no step fills gets the mean, when the rows are standardised."""

    def fitted(self, X: Array) -> tuple[Step, ...]:
        if self.plan.impute == "knn":
            return (Neighbours.fit(X, self.places.assay),) if len(self.places.assay) else ()
        return () if self.plan.impute == "mean" else (Fill.fit(X, self.places.assay, self.plan.impute),)

    def intention(self, table: Table) -> str:
        return f"Fill gaps with {self._values(table)}." if np.isnan(table.X[:, self.columns]).any() else ""

    def account(self, table: Table, fitted: Sequence[Step]) -> str:
        return (
            f"Missing values were replaced by {self._values(table)}."
            if np.isnan(table.X[:, self.columns]).any()
            else ""
        )

    def _values(self, table: Table) -> str:
        gaps = np.isnan(table.X).sum(axis=0)
        in_assay = gaps[self.places.assay].sum()
        if self.plan.impute == "mean" or not in_assay:
            return _FILLED["mean"]
        elsewhere = ", or by the mean in clinical and categorical features" * int(gaps[self.columns].sum() > in_assay)
        return _FILLED[self.plan.impute] + elsewhere


class Scaling(PlannedStep):
    def check(self, table: Table) -> None:
        check_scale(table.X[:, self.columns], self.plan.column_scale, [table.feature_names[i] for i in self.columns])

    def fit(self, X: Array) -> tuple[tuple[Step, ...], Array]:
        for_all = not self.plan.select and not self.plan.averages  # which takes percentiles by itself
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
        return (
            f"{tamed} In near-normal features, outliers beyond 30 median absolute deviations were masked in training."
        ).lstrip()


def _check_logged(plan: Plan, assay: Array, name: str) -> None:
    if plan.logged is None and may_be_logarithms(assay):
        text = (
            "Are the values{of} logarithms? They run from {low:.3g} to {high:.3g}. Dividing those makes false markers."
        )
        remedy, seen = "{Pass} {@logged=True} or {@logged=False}.", assay[assay != 0]
        raise InputError(
            Note(
                "logged",
                text,
                remedy,
                answers=[Option("logged", True), Option("logged", False)],
                low=np.nanmin(seen),
                high=np.nanmax(seen),
                of=f" of {quoted(name)}" * bool(name),
            )
        )


def steps_of(plan: Plan, places: Places) -> list[PlannedStep]:
    steps: list[PlannedStep] = []
    others = np.arange(places.features.stop)
    if not places.assays:
        return [
            kind(plan.of_assay(), places, others) for kind in _kinds(plan.of_assay(), len(places.having(DIVISOR)) > 0)
        ]
    for name, columns in places.assays.items():
        own = replace(plan.of_assay(name), logged=plan.logged and name in places.logarithms)
        kinds = _kinds(own, name == places.divided)
        steps += [kind(own, replace(places, assay=columns), columns, name) for kind in kinds]
        others = np.setdiff1d(others, columns)
    if len(others):
        rest = replace(plan.of_assay(), normalize="none", impute="mean", logged=None)
        steps += [kind(rest, replace(places, assay=others[:0]), others, CLINICAL) for kind in _kinds(rest, False)]
    return steps


def check_steps(plan: Plan, table: Table) -> list[Message]:
    places = Places.of(table, plan)
    if places.assays and len(places.having(DIVISOR)) and places.divided is None:
        text = "{@divide_by} is a column of the sample sheet, so it is not clear which assay to divide by it."
        raise InputError(Note("bad_divisor", text, "Put the column in that assay's file, and name it as ASSAY:COLUMN."))
    for step in steps_of(plan, places):
        step.check(table)
    return []


def _kinds(plan: Plan, divides: bool) -> Iterator[type[PlannedStep]]:
    if divides:
        yield Dividing
    if plan.normalize != "none":
        yield Normalising
    # Rows are near each other on the final scale, whereas a low value is low on the raw one.
    yield from (Scaling, Filling) if plan.impute in ("knn", "mean") else (Filling, Scaling)


def in_words(plan: Plan, table: Table, describe: Callable[[PlannedStep], str]) -> Iterator[str]:
    """Each text once, with the assays that it is about unless those are all."""
    steps, about = steps_of(plan, Places.of(table, plan)), defaultdict(list)
    for step in steps:
        about[describe(step)].append(step.assay)
    for text, names in about.items():
        if text and set(names) == {step.assay for step in steps}:
            yield text
        elif text:
            yield f"For {' and '.join(names)}: {text[0].lower()}{text[1:]}"
