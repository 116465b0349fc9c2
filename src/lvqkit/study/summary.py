"""Results as plain lists and dictionaries, for `result.json`, `features.csv` and `held_out.csv`."""

from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message
from lvqkit._base.options import declared
from lvqkit._base.wording import Wording
from lvqkit.core.reference import Provenance
from lvqkit.evaluation.bootstrap import as_plain
from lvqkit.evaluation.comparison import Comparison, Subgroup
from lvqkit.evaluation.held_out import HeldOut
from lvqkit.persistence.output import with_identifiers
from lvqkit.plan.settings import settings_of
from lvqkit.selection.summary import BY_MODEL, REJECTED, SELECTED, TENTATIVE
from lvqkit.study.description import table_facts
from lvqkit.study.doubts import doubts
from lvqkit.study.resolving import Resolved
from lvqkit.study.result import Analysis, Result
from lvqkit.tables.options import TableOptions
from lvqkit.tables.schema import CLINICAL

_MOST_JOINED = 3  # labels in one cell


def performance_facts(result: Result) -> dict[str, Any]:
    """The part of the JSON that a study and a cohort share: `score`, `comparators`, `subgroups` and their context."""
    held_out = result.held_out
    facts = {
        "score": score_facts(held_out),
        "comparators": {name: _comparator_facts(comparison) for name, comparison in result.comparators.items()},
    }
    if result.subgroups:
        facts["subgroups"] = {
            name: {level: _subgroup_facts(subgroup) for level, subgroup in levels.items()}
            for name, levels in result.subgroups.items()
        }
    return facts | held_out.context(result.model)


def score_facts(held_out: HeldOut) -> dict[str, Any]:
    """The name of the plan's scoring, its baseline, and all measures with their intervals."""
    baseline, _ = held_out.baseline
    return {"metric": held_out.scoring.name, "baseline": baseline, **held_out.figures()}


def _comparator_facts(comparison: Comparison) -> dict[str, Any]:
    """Another model's measures and score, and our lead over it in concordance as NAME_difference."""
    other = comparison.other
    name = other.measure.name
    return as_plain(other.estimates | {"score": other.score_if_any, f"{name}_difference": comparison.leads[name]})


def _subgroup_facts(subgroup: Subgroup) -> dict[str, Any]:
    """A subgroup's number of rows, in all and in each stratum, and its measures."""
    return {"n": subgroup.n_rows, "classes": subgroup.sizes, **as_plain(subgroup.estimates)}


def summary(analysis: Analysis, wording: Wording) -> dict[str, Any]:
    """All that a study's `result.json` holds, but for the headline."""
    warnings = [*analysis.warnings, *doubts(analysis)]
    facts = run_facts(analysis.resolved, settings_that_ran(analysis), warnings, wording)
    facts |= _feature_facts(analysis)
    facts |= {"look": analysis.resolved.overview.to_dict(), "adjusted_for": analysis.table.covariate_names}
    if analysis.choice:
        facts["model_choice"] = analysis.choice
    facts |= performance_facts(analysis)
    facts["score"] |= _cross_validation_facts(analysis)
    if analysis.held_out.by_centre:
        facts["centres"] = {name: _centre_facts(centre) for name, centre in analysis.held_out.by_centre.items()}
    if analysis.assays:
        facts["assays"] = {name: _assay_facts(analysis, name) for name in analysis.assays}
    if added := analysis.added_value:
        facts["comparators"][CLINICAL] |= as_plain({f"model_{added.ours.measure.name}": added.ours.concordance})
        facts["comparators"][CLINICAL] |= {"n": len(added.ours.truth), "adds_value": added.adds_value}
        facts["comparators"][CLINICAL]["p_value"] = added.p_value
    facts["planning"] = _planning_facts(analysis)
    return facts


def _planning_facts(analysis: Analysis) -> dict[str, Any]:
    """The size of a validation cohort, which is None without a finding; and the learning curve."""
    curve = [{"n": size, **as_plain({"score": one.concordance})} for size, one in analysis.learning_curve.items()]
    if not analysis.has_finding:
        return {"validation": None, "learning_curve": curve}
    cohort = analysis.held_out.next_cohort
    cases = cohort.sizes[cohort.limiting]
    validation = {"n": cohort.n_subjects, "cases": cases, "controls": cohort.n_subjects - cases}
    return {
        "validation": validation | {f"{analysis.held_out.measure.name}_width": cohort.width},
        "learning_curve": curve,
    }


def run_facts(
    resolved: Resolved, settings: dict[str, Any], warnings: list[Message], wording: Wording
) -> dict[str, Any]:
    """How a table was read, with the settings and the further warnings of a run on it."""
    facts = table_facts(resolved, wording)
    facts["warnings"] += [wording.sentence(warning) for warning in warnings]
    return facts | {"settings": settings}


def settings_that_ran(analysis: Analysis) -> dict[str, Any]:
    """The plan's settings, with what the fits chose and the numbers of folds and repeats that were run."""
    selecting = analysis.noise and analysis.noise.estimator
    settings = settings_of(analysis.plan, analysis.table, analysis.trained, selecting)
    return settings | {"folds": analysis.n_folds, "repeats": len(analysis.held_out.divisions)}


def provenance_of(analysis: Analysis) -> Provenance:
    """What a model file records of its study. The table's options are left out, since they may name a person."""
    held_out = analysis.held_out
    of_table = declared(TableOptions)
    settings = {name: value for name, value in settings_that_ran(analysis).items() if name not in of_table}
    score = score_facts(held_out) | as_plain({"score": held_out.score}) | {"beats_chance": analysis.beats_chance}
    study = analysis.plan.data.name if analysis.plan.data else ""
    sizes = held_out.truth.outcome.sizes
    return Provenance(__version__, analysis.resolved.data_sha256, sizes, settings, score, study=study)


def _feature_facts(analysis: Analysis) -> dict[str, Any]:
    """The JSON's lists of features by their status and their use, with the selection's stability and any panel."""
    plan = analysis.plan
    schema = analysis.table.schema
    keys = np.array(analysis.table.feature_names, dtype=object)
    facts: dict[str, Any] = {}
    if analysis.selection is not None:
        order = np.argsort(analysis.ranking)
        for status in (SELECTED, TENTATIVE, REJECTED):
            facts[status] = keys[order[analysis.selection.status[order] == status]].tolist()
        facts["stability"] = {
            "index": analysis.stability.index,
            "short_list_index": analysis.short_list_stability,
            "used_again": analysis.reuse,
            "over": "halves" if plan.resamples else "folds",
            "count": plan.resamples or analysis.n_folds,
        }
    facts["short_list"] = keys[analysis.short_list].tolist()
    facts["only_helping"] = keys[analysis.only_helping].tolist()
    if schema.names:
        shown = dict(zip(keys, schema.shown_names, strict=True))
        listed = [*facts[SELECTED], *facts[TENTATIVE], *facts["short_list"]] if plan.select else schema.names
        facts["names"] = {key: shown[key] for key in listed if key in shown}
    if analysis.panel:
        facts["stand_ins"] = _stand_ins(analysis)
        facts["panel_curve"] = records(analysis.panel.curve) or [
            {"n_features": size, "mean_test_score": one.score.value, "se_test_score": float(one.score_draws[1:].std())}
            for size, one in analysis.size_curve.items()
        ]
    return facts


def _cross_validation_facts(analysis: Analysis) -> dict[str, Any]:
    """What a study adds to `score`: the scores of the selection and of other sets of features, and its folds."""
    held_out = analysis.held_out
    name = held_out.measure.name
    estimates = {"all": analysis.with_all.score, f"all_{name}": analysis.with_all.concordance}
    if analysis.plan.select:
        estimates["selected"] = held_out.score
    if analysis.with_covariates:
        estimates["covariates"] = analysis.with_covariates.score
    if paired := held_out.within_subjects:
        estimates[paired.measure.name] = paired.estimate
    if analysis.with_mixed_folds:
        estimates[f"{name}_mixed_folds"] = analysis.with_mixed_folds.concordance
    return as_plain({**estimates}) | {
        "folds": analysis.n_folds,
        "empty_folds": analysis.n_empty_folds,
        f"{name}_by_repeat": held_out.concordance_by_repeat,
        "by_size": [
            {"n_features": size, **as_plain({name: one.concordance, "score": one.score})}
            for size, one in analysis.size_curve.items()
        ],
    }


def _centre_facts(centre: HeldOut) -> dict[str, Any]:
    """One centre's sizes, measures and calibration."""
    return _subgroup_facts(Subgroup(centre.truth.outcome.sizes, centre.tabled)) | centre.calibration_figures()


def _assay_facts(analysis: Analysis, name: str) -> dict[str, Any]:
    """One assay's sizes, selected features and share of the relevance, its measures alone, and what it adds."""
    assay = analysis.assays[name]
    measure = assay.alone.measure.name
    selected = [i for i in analysis.selected if i in assay.features] if analysis.selection else []
    estimates = assay.alone.estimates | {
        "score": assay.alone.score,
        f"{measure}_difference": assay.beside_it.lead,
        f"{measure}_added": assay.beside_rest.lead if assay.beside_rest else None,
    }
    return {
        "n_features": len(assay.features),
        **as_plain(estimates),
        "n_samples": analysis.table.assay_counts[name],
        "selected": [analysis.table.feature_names[i] for i in selected],
        "relevance_share": float(analysis.relevances[assay.features].sum()),
    }


def feature_columns(analysis: Analysis) -> dict[str, Array]:
    """The columns of `features.csv`, with one entry for each feature, in ranked order."""
    table = analysis.table
    schema = table.schema
    stability = analysis.stability
    columns = {"rank": analysis.ranking, "feature": _texts(table.feature_names)}
    if schema.names:
        columns["name"] = _texts(schema.shown_names)
    if schema.assays:
        columns["assay"] = _texts([schema.assays.get(column, CLINICAL) for column, _ in schema.features])
    if analysis.selection:
        columns |= {"status": analysis.selection.status, "in_model": analysis.is_used}
    low, high = stability.interval
    columns |= {
        "relevance": analysis.relevances,
        "relevance_mean": stability.mean,
        "relevance_low": low,
        "relevance_high": high,
        "highest_in": _texts([_either(strata) for strata in stability.highest_in]),
        "lowest_in": _texts([_either(strata) for strata in stability.lowest_in]),
    }
    columns |= _selection_columns(analysis)
    columns |= _marker_columns(analysis)
    for name, texts in table.annotations.items():
        columns[f"{name} (input)" if name in columns else name] = _texts(texts)
    order = np.argsort(analysis.ranking)
    return {name: column[order] for name, column in columns.items()}


def _selection_columns(analysis: Analysis) -> dict[str, Array]:
    """The columns of `features.csv` on how each feature was selected, and how often; none without a selection."""
    if analysis.selection is None or analysis.stability.frequency is None:
        return {}
    columns = {"frequency": analysis.stability.frequency}
    if noise := analysis.noise:
        assert noise.selected_by is not None
        columns |= {"evidence": noise.evidence, "hits": noise.hits, "misses": noise.misses}
        columns["selected_by"] = noise.selected_by
    if analysis.panel:
        stand_ins = _stand_ins(analysis)
        columns["stand_ins"] = _texts(["; ".join(stand_ins.get(name, [])) for name in analysis.table.feature_names])
        columns["selected_by"] = np.where(analysis.selection.support, BY_MODEL, "")
    return columns | {"model_relevance": analysis.relevances, "model_frequency": analysis.fold_uses.mean(axis=0)}


def _marker_columns(analysis: Analysis) -> dict[str, Array]:
    """The columns of `features.csv` on each feature alone: overall, by centre, and how often it is detected."""
    markers = analysis.markers
    measure = analysis.held_out.measure.name
    columns = {"q_value": markers.associations.q_values, measure: markers.concordance, **markers.details}
    columns["p_value"] = markers.associations.p_values
    if markers.by_centre:
        columns["centres_agreeing"], columns["centres_compared"] = markers.agreeing_centres
        columns |= {f"{measure}_at_{name}": values for name, values in markers.by_centre.items()}
    is_detected = np.nan_to_num(analysis.table.X) != 0
    if not is_detected[:, analysis.table.schema.measurements].all():
        outcome = analysis.held_out.truth.outcome
        for stratum, name in enumerate(outcome.sizes):
            columns[f"detected_{name}"] = is_detected[outcome.strata == stratum].mean(axis=0)
    return columns


def held_out_columns(analysis: Analysis) -> dict[str, list[Any]]:
    """The columns of a study's `held_out.csv`: each row's identifiers, fold, truth and each model's prediction."""
    table = analysis.table
    columns = {"fold": (analysis.fold_of + 1).tolist(), **analysis.held_out.columns()}
    if analysis.plan.select:
        columns |= analysis.with_all.rival_columns("all_features", in_full=False)
    if analysis.with_covariates:
        columns |= analysis.with_covariates.rival_columns("covariates", in_full=False)
    columns |= analysis.comparator.other.rival_columns(analysis.resolved.task.comparator, in_full=True)
    identifiers: dict[str, list[Any]] = {}
    if table.origin:
        identifiers = {name: cells.to_list() for name, cells in table.origin.identifiers.items()}
        identifiers = identifiers or {"row": table.origin.lines.tolist()}
    subgroups = {name: levels.tolist() for name, levels in table.subgroups.items()}
    return with_identifiers(identifiers | subgroups, columns)


def records(columns: dict[str, Array]) -> list[dict[str, Any]]:
    """A table of columns as a list of rows, each a dictionary of plain values."""
    lists = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _stand_ins(analysis: Analysis) -> dict[str, list[str]]:
    """For the name of each feature of the panel, the names of those that could replace it."""
    assert analysis.panel is not None
    names = analysis.table.feature_names
    return {names[i]: [names[j] for j in others] for i, others in analysis.panel.stand_ins.items()}


def _texts(texts: list[str]) -> Array:
    """Texts as an array of Python strings, which a long one does not widen."""
    return np.array(texts, dtype=object)


def _either(names: list[Any]) -> str:
    """Some names as "a or b or c or 2 more"."""
    parts = [str(name) for name in names[:_MOST_JOINED]]
    if len(names) > _MOST_JOINED:
        parts.append(f"{len(names) - _MOST_JOINED} more")
    return " or ".join(parts)
