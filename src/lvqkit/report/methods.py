"""The paragraph for a paper's methods, and the sources that it cites. In a sentence, [key] cites a source."""

import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, counted, exclusions
from lvqkit._base.wording import PYTHON
from lvqkit.core.preprocessing.base import Step
from lvqkit.deployment.cohort import Cohort
from lvqkit.plan.roles import roles_of
from lvqkit.plan.steps import in_words
from lvqkit.report.assays import assay_methods
from lvqkit.report.effects import variable_names
from lvqkit.report.numbers import percent
from lvqkit.report.presentations import presentation_of
from lvqkit.report.sources import SOURCES
from lvqkit.study.resolving import Resolved
from lvqkit.study.result import Analysis

_MOST_NAMED = 30  # variables
_PANELS = {
    "projection": "by forward selection to reproduce the score of an averaged ridge {score} [projection]",
    "elimination": "by backward elimination, each time dropping the features whose replacement by a ridge regression "
    "on the others raised the cost least",
}


def study_methods(analysis: Analysis) -> dict[str, object]:
    """The methods of a study, as `cited` gives them: a paragraph for a medical reader, and one on the model."""
    plan = analysis.plan
    kind = presentation_of(analysis)
    first = [
        *data_methods(analysis.resolved, analysis.steps),
        *_markers_named(analysis),
        *_validation_methods(analysis),
        *kind.measure_methods(analysis),
        *assay_methods(analysis),
    ]
    if plan.centre is not None:
        first.append(
            f"The {analysis.held_out.measure.label} was computed within each centre and pooled on the logit scale with "
            "random effects (REML, modified Hartung-Knapp interval) [knapp]."
        )
    if analysis.has_finding:
        first.append(f"A validation's size follows from the held-out {analysis.held_out.measure.label}'s variance.")
    second = [*kind.model_methods(analysis), *kind.weighting_methods(analysis), *_panel_methods(analysis)]
    return cited([*first, *_subgroup_methods(plan.subgroup)], [*second, *kind.selection_methods(analysis)])


def _markers_named(analysis: Analysis) -> Iterator[str]:
    """A sentence that names the model's variables, if it has chosen a few."""
    names = list(dict.fromkeys(variable_names(analysis, analysis.short_list)))
    if analysis.plan.select and 0 < len(names) <= _MOST_NAMED:
        yield f"The final model used {', '.join(names)}."


def cohort_methods(cohort: Cohort) -> dict[str, object]:
    """The methods paragraph of a finished model on another cohort, and its references."""
    truth = cohort.held_out.truth
    sentences = [*_samples(truth.outcome.sizes, truth.groups, cohort.messages, presentation_of(cohort).counts_strata)]
    sentences += presentation_of(cohort).cohort_methods(cohort)
    if cohort.predictor.reference is not None:
        sentences.append(
            "A marker was called shifted if the level or the spread of its training-rank scores differed from the "
            "training samples' among those of the same outcome (t-tests, family-wise error rate 2%)."
        )
    if cohort.against is not None:
        sentences.append("A second model was compared with it by a paired bootstrap.")
    return cited([*sentences, *_subgroup_methods(cohort.subgroups)])


def cited(*paragraphs: Iterable[str]) -> dict[str, object]:
    """Join sentences into the paragraphs of `methods`, with each [key] replaced by its number in the `references`."""
    numbers: dict[str, int] = {}
    pattern = rf"\[({'|'.join(SOURCES)})\]"
    texts = []
    for sentences in paragraphs:
        text = re.sub(pattern, lambda key: f"[{numbers.setdefault(key[1], len(numbers) + 1)}]", " ".join(sentences))
        texts.append(re.sub(r"(?<=\d)\] \[", ", ", text))  # [1] [2] becomes [1, 2]
    return {"methods": texts, "references": [SOURCES[key] for key in numbers]}


def versions() -> str:
    """The versions of lvqkit, of Python and of the numerical libraries, in words."""
    libraries = [f"{name} {version(name)}" for name in ("NumPy", "SciPy", "scikit-learn")]
    return f"lvqkit {__version__} (Python {platform.python_version()}, {', '.join(libraries)})"


def data_methods(resolved: Resolved, fitted: Sequence[Step]) -> Iterator[str]:
    """Sentences on a study's samples and features, and on the steps that were `fitted` to prepare them."""
    table = resolved.table
    plan = resolved.plan
    n_features = len({column for column, _ in table.schema.features})
    yield from _samples(resolved.task.sample(table).outcome.sizes, table.groups, table.messages, table.halves is None)
    yield from (PYTHON.sentence(note) for note in table.messages if note.code == "merged")
    yield f"There {'was' if n_features == 1 else 'were'} {counted(n_features, 'candidate feature')}."
    if missing := np.isnan(table.X).mean():
        yield f"Of their values, {percent(missing)} were missing."
    if plan.only:
        yield "The features were chosen in advance."
    if clinical := roles_of(table)["clinical"]:
        yield f"The clinical features were {', '.join(clinical)}."
    yield from in_words(plan, table, lambda step: step.account(table, fitted))
    if names := table.covariate_names:
        outcome = resolved.task.outcome.noun
        yield (
            f"Each feature was regressed on {outcome} and on {', '.join(names)}, and the covariates' part was "
            "subtracted; the tests of the features allowed for them too."
        )
    how = "divided by their standard deviations" if plan.model == "angle" else "standardised"
    yield f"Features were {how}. All of this was fitted to the training samples only."
    if table.groups is not None:
        yield "The samples of a subject were kept together in every split."


def _samples(sizes: dict[str, int], groups: Array | None, notes: list[Message], has_strata: bool) -> Iterator[str]:
    """Sentences on how many samples of each stratum were analysed, and how many were left out and why."""
    subjects = "" if groups is None else f" from {counted(len(np.unique(groups)), 'subject')}"
    by_stratum = "; ".join(f"{name}, n = {size:,}" for name, size in sizes.items())
    strata = f" ({by_stratum})" if has_strata else ""
    yield f"We analysed {counted(sum(sizes.values()), 'sample')}{subjects}{strata} with lvqkit {__version__}."
    if lost := exclusions(notes):
        yield "We left out " + " and ".join(f"{counted(one.count, 'sample')} {one.reason}" for one in lost) + "."


def _panel_methods(analysis: Analysis) -> Iterator[str]:
    """Sentences on a selection within centres, on features included in advance, and on how a panel was found."""
    plan = analysis.plan
    if plan.select and plan.centre is not None:
        yield "Features were compared within centres."
    if plan.include:
        yield f"Included in advance: {', '.join(analysis.table.schema.names.get(key, key) for key in plan.include)}."
    if analysis.panel is None:
        return
    kind = presentation_of(analysis)
    method = _PANELS[analysis.panel.method].format(score=kind.score_noun)
    if not len(analysis.selected):
        yield f"Panels were sought {method}. None did better than chance."
        return
    yield f"A panel of {counted(len(analysis.selected), 'feature')} was found {method}."
    if plan.panel == "auto":
        yield kind.auto_panel
    else:
        yield "Its size was fixed in advance."


def _validation_methods(analysis: Analysis) -> Iterator[str]:
    """Sentences on the cross-validation: its folds, its repeats, and folds that selected nothing."""
    plan = analysis.plan
    scheme = f"stratified {analysis.n_folds}-fold cross-validation"
    if plan.centre is not None:
        scheme = f"leaving out whole centres ({plan.centre}) in {analysis.n_folds} folds [centres]"
    repeated = "the selection and all fitting" if plan.select else "all fitting"
    yield f"Performance was estimated by {scheme}, with {repeated} repeated inside each fold."
    if (count := len(analysis.held_out.divisions)) > 1:
        yield f"This was repeated with {count} random divisions, and their scores were averaged."
    if analysis.n_empty_folds:
        yield f"The {counted(analysis.n_empty_folds, 'fold')} that selected nothing predicted without any feature."


def _subgroup_methods(names: Iterable[str]) -> Iterator[str]:
    """A sentence that names the subgroup columns, if there are any."""
    if names:
        yield f"The same predictions were also scored by {', '.join(names)}."
