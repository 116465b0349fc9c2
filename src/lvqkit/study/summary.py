"""An analysis as plain lists and dictionaries, for `features.csv` and `result.json`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lvqkit import __version__
from lvqkit._base.arrays import Array
from lvqkit._base.notes import Message, Note, Option, listed
from lvqkit._base.options import declared
from lvqkit._base.wording import Wording
from lvqkit.core.model import Model
from lvqkit.core.provenance import Provenance
from lvqkit.evaluation.performance import HeldOut, Truth
from lvqkit.evaluation.scores import as_plain
from lvqkit.evaluation.subgroups import Subgroup, subgroup_facts
from lvqkit.persistence.output import with_identifiers
from lvqkit.plan.resolving import Resolved
from lvqkit.plan.settings import settings_of
from lvqkit.selection.summary import BY_MODEL, REJECTED, SELECTED, TENTATIVE, PanelFindings
from lvqkit.study.description import class_sizes, table_facts
from lvqkit.study.result import Analysis
from lvqkit.tables.options import TableOptions
from lvqkit.tables.schema import CLINICAL

_UNSTABLE, _RARE = 0.5, 0.25
_DOUBTFUL = {
    "identical_columns": "The model uses {names}, but another column has the same values. Find out which it is.",
    "fill_values": "The model uses {names}, where one value occurs again and again. It may be a limit or a gap.",
}


def records(columns: dict[str, Array]) -> list[dict[str, Any]]:
    lists = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def run_facts(
    resolved: Resolved, settings: dict[str, Any], warnings: list[Message], wording: Wording
) -> dict[str, Any]:
    facts = table_facts(resolved, wording)
    facts["warnings"] += [wording.sentence(warning) for warning in warnings]
    return facts | {"settings": settings}


def settings_that_ran(analysis: Analysis) -> dict[str, Any]:
    return settings_of(analysis.plan, analysis.table, analysis.trained, analysis.on_all) | {
        "folds": analysis.n_folds,
        "repeats": len(analysis.held_out.divisions),
    }


def provenance_of(analysis: Analysis) -> Provenance:
    """Without the options for the table, whose conditions may name a person."""
    settings = {
        name: value for name, value in settings_that_ran(analysis).items() if name not in declared(TableOptions)
    }
    score = {"metric": analysis.plan.scoring, **as_plain({"score": analysis.held_out.score})}
    score |= {"baseline": analysis.baseline, "beats_chance": analysis.beats_chance, **analysis.held_out.figures()}
    study = analysis.plan.data.name if analysis.plan.data else ""
    return Provenance(
        __version__, analysis.resolved.data_sha256, class_sizes(analysis.table), settings, score, study=study
    )


def feature_columns(analysis: Analysis) -> dict[str, Array]:
    """With one entry for each feature, in ranked order."""
    selection, stability, names = analysis.selection, analysis.stability, analysis.table.feature_names
    columns = {"rank": analysis.ranking, "feature": np.array(names, dtype=object)}
    if analysis.table.schema.names:
        columns["name"] = np.array(analysis.table.schema.shown_names, dtype=object)
    if assays := analysis.table.schema.assays:
        columns["assay"] = np.array(
            [assays.get(column, CLINICAL) for column, _ in analysis.table.schema.features], dtype=object
        )
    if selection:
        columns |= {"status": selection.status, "in_model": analysis.is_used}
    low, high = stability.interval
    columns |= {
        "relevance": analysis.relevances,
        "relevance_mean": stability.mean,
        "relevance_low": low,
        "relevance_high": high,
        "highest_in": np.array([_joined(labels) for labels in stability.highest_in], dtype=object),
        "lowest_in": np.array([_joined(labels) for labels in stability.lowest_in], dtype=object),
    }
    if stability.frequency is not None:
        columns["frequency"] = stability.frequency
    if noise := analysis.noise:
        columns |= {"evidence": noise.evidence, "hits": noise.hits, "misses": noise.misses}
        assert noise.selected_by is not None
        columns["selected_by"] = noise.selected_by
    if analysis.panel:
        found = _stand_ins(analysis.panel, names)
        columns["stand_ins"] = np.array(["; ".join(found.get(name, [])) for name in names], dtype=object)
    if analysis.panel and selection:
        columns["selected_by"] = np.where(selection.support, BY_MODEL, "")
    if selection:
        columns["model_relevance"] = analysis.relevances
        columns["model_frequency"] = analysis.fold_uses.mean(axis=0)
    markers, labels = analysis.markers, analysis.held_out.truth.labels
    columns |= {"q_value": markers.q_values, "auc": markers.auc, "fold_change": markers.fold_change}
    columns |= {f"median_{label}": medians for label, medians in zip(labels, markers.medians, strict=True)}
    if markers.auc_by_centre:
        columns["centres_agreeing"], columns["centres_compared"] = markers.agreeing_centres
        columns |= {f"auc_at_{name}": aucs for name, aucs in markers.auc_by_centre.items()}
    is_detected = np.nan_to_num(analysis.table.X) != 0
    if not is_detected[:, analysis.table.schema.measurements].all():
        y = analysis.held_out.truth.y
        columns |= {f"detected_{label}": is_detected[y == c].mean(axis=0) for c, label in enumerate(labels)}
    for name, texts in analysis.table.annotations.items():
        columns[f"{name} (input)" if name in columns else name] = np.array(texts, dtype=object)
    order = np.argsort(analysis.ranking)
    return {name: column[order] for name, column in columns.items()}


def _joined(labels: list[Any]) -> str:
    return " or ".join(map(str, labels[:3])) + f" or {len(labels) - 3} more" * (len(labels) > 3)


def _stand_ins(panel: PanelFindings, names: list[str]) -> dict[str, list[str]]:
    return {names[i]: [names[j] for j in others] for i, others in panel.stand_ins.items()}


def summary(analysis: Analysis, wording: Wording) -> dict[str, Any]:
    result = run_facts(analysis.resolved, settings_that_ran(analysis), [*analysis.warnings, *doubts(analysis)], wording)
    scores = {"all": analysis.with_all.score}
    if analysis.with_selected is not None:
        scores["selected"] = analysis.with_selected.score
        columns = feature_columns(analysis)
        result |= {s: columns["feature"][columns["status"] == s].tolist() for s in (SELECTED, TENTATIVE, REJECTED)}
        resamples = analysis.plan.resamples
        result["stability"] = {
            "index": analysis.stability.index,
            "short_list_index": analysis.short_list_stability,
            "over": "halves" if resamples else "folds",
            "count": resamples or analysis.n_folds,
        }
    result["short_list"] = [analysis.table.feature_names[i] for i in analysis.short_list]
    result["only_helping"] = [analysis.table.feature_names[i] for i in analysis.helpers]
    if names := analysis.table.schema.names:
        shown = dict(zip(analysis.table.feature_names, analysis.table.schema.shown_names, strict=True))
        listed_keys = (
            [*result["selected"], *result["tentative"], *result["short_list"]] if analysis.plan.select else names
        )
        result["names"] = {key: shown[key] for key in listed_keys if key in shown}
    if roc := analysis.held_out.roc:
        result["cutoffs"] = [one.plain() for one in roc.cutoffs]
    others = {"covariates": analysis.with_covariates and analysis.with_covariates.score, "paired": analysis.paired}
    scores |= {name: score for name, score in others.items() if score}
    result |= {"look": analysis.resolved.overview.to_dict(), "adjusted_for": analysis.table.covariate_names}
    if panel := analysis.panel:
        curve = records(panel.curve) or [
            {"n_features": size, "mean_test_score": own.score.value, "se_test_score": float(own.draws.score[1:].std())}
            for size, own in analysis.score_by_size.items()
        ]
        result |= {"stand_ins": _stand_ins(panel, analysis.table.feature_names), "panel_curve": curve}
    if analysis.choice:
        result["model_choice"] = analysis.choice
    result["score"] = {
        "metric": analysis.plan.scoring,
        **{name: score.value for name, score in scores.items()},
        **{f"{name}_interval": [score.low, score.high] for name, score in scores.items()},
        "baseline": analysis.baseline,
        "folds": analysis.n_folds,
        "empty_folds": analysis.n_empty_folds,
        "auc_by_repeat": analysis.held_out.auc_by_repeat,
        **as_plain({"all_auc": analysis.with_all.auc}),
        "by_size": [
            {"n_features": size, **as_plain({"auc": own.auc, "score": own.score})}
            for size, own in analysis.score_by_size.items()
        ],
        **analysis.held_out.figures(),
    }
    if mixed := analysis.with_mixed_folds:
        result["score"] |= as_plain({"auc_mixed_folds": mixed.overall["auc"]})
        result["centres"] = {name: _centre_facts(own) for name, own in analysis.held_out.by_centre.items()}
    result |= subgroup_facts(analysis.subgroups)
    if analysis.assays:
        result["assays"] = {name: _assay_facts(analysis, name) for name in analysis.assays}
    logistic, truth = analysis.logistic, analysis.held_out.truth
    figures = logistic.overall | {"score": logistic.score, "auc_difference": analysis.auc_lead}
    model = analysis.classifier and analysis.classifier.model_
    comparators = {"logistic": as_plain(figures)}
    if gain := analysis.added_value:
        figures = gain.part.overall | {
            "score": gain.part.score,
            "model_auc": gain.whole.auc,
            "auc_difference": gain.auc,
        }
        comparators[CLINICAL] = as_plain(figures) | {"n": len(gain.part.truth.y), "adds_value": gain.is_clear}
    return result | {"comparators": comparators, **decision_facts(truth, model)}


def _assay_facts(analysis: Analysis, name: str) -> dict[str, Any]:
    assay, names = analysis.assays[name], analysis.table.feature_names
    counts = analysis.table.assay_counts
    selected = [i for i in analysis.selected if analysis.selection and i in assay.features]
    share = float(analysis.relevances[assay.features].sum())
    return assay.plain() | {
        "n_samples": counts[name],
        "selected": [names[i] for i in selected],
        "relevance_share": share,
    }


def _centre_facts(held_out: HeldOut) -> dict[str, Any]:
    return Subgroup(held_out.truth.sizes, held_out.headline).plain() | held_out.calibration_figures()


def decision_facts(truth: Truth, model: Model | None) -> dict[str, Any]:
    """The cut-off is a probability of the class that is reported as positive, which may not be the model's own."""
    cutoff = model.cutoff_probability if model else None
    if model and model.decision and cutoff is not None and model.decision.positive != truth.positive:
        cutoff = 1 - cutoff
    return {"positive": None if truth.positive is None else str(truth.labels[truth.positive]), "cutoff": cutoff}


def held_out_columns(analysis: Analysis) -> dict[str, list[Any]]:
    columns, labels = (
        {"fold": (analysis.fold_of + 1).tolist(), **analysis.held_out.columns()},
        analysis.held_out.truth.labels,
    )
    beside = {"all_features": analysis.with_selected and analysis.with_all, "covariates": analysis.with_covariates}
    columns |= {f"class_by_{name}": other.columns()["prediction"] for name, other in beside.items() if other}
    columns["class_by_logistic"] = analysis.logistic.columns()["prediction"]
    columns |= {
        f"logistic_{label}": own.tolist()
        for label, own in zip(labels, analysis.logistic.answers.probabilities.T, strict=True)
    }
    origin = analysis.table.origin
    identifiers = {name: cells.to_list() for name, cells in origin.identifiers.items()} if origin else {}
    identifiers = identifiers or ({"row": origin.lines.tolist()} if origin else {})
    return with_identifiers(
        identifiers | {name: cells.tolist() for name, cells in analysis.table.subgroups.items()}, columns
    )


def doubts(analysis: Analysis) -> Iterator[Message]:
    """What a reader should know before trusting the result."""
    index, frequency = analysis.stability.index, analysis.stability.frequency
    if analysis.noise and analysis.trained is None:  # a short list is no finding, and its stability stands beside it
        index = frequency = None
    if analysis.held_out.auc.low > 0.5 and not analysis.beats_chance:
        yield Note("chance", "The held-out AUC is not clearly more than the covariates account for. Do not quote it.")
    elif analysis.classifier is not None and not analysis.beats_chance:
        yield Note(
            "chance", "The held-out AUC is not clearly above one half, so these features may be chance findings."
        )
    elif analysis.classifier is not None and index is not None and index < _UNSTABLE:
        text = "The selection changes much with the rows that it is given."
        yield Note("unstable", text, "Other features may do as well: see how often each was used again.")
    elif frequency is not None and (rare := analysis.selected[frequency[analysis.selected] < _RARE]).size:
        names = [analysis.table.schema.shown_names[i] for i in rare]
        text = "Selected on all rows but seldom on parts of them, and so less certain than the rest: {names}."
        yield Note("seldom_selected", text, columns=names, names=listed(names))
    if analysis.classifier is not None and analysis.n_empty_folds:
        text = "In {count} of the {total} repeats on parts of the samples, no feature stood above noise."
        yield Note(
            "empty_folds",
            text,
            "The selection is on the edge of what these rows can show.",
            count=analysis.n_empty_folds,
            total=analysis.n_folds,
        )
    if analysis.has_finding and analysis.selection:
        yield from _doubtful_markers(analysis)
    if analysis.markers.auc_by_centre and analysis.selection:
        yield from _reversals(analysis)
    if (alone := analysis.with_covariates) and alone.beats_chance:
        text = "The covariates alone predict the class (AUC {score:.2f}), so the classes are unbalanced in them."
        remedy = "The selection allows for that, but what they leave unexplained can still flatter the score."
        yield Note("unbalanced_covariates", text, remedy, score=alone.auc.value)
    if (lead := analysis.auc_lead).high < 0:
        text = "Logistic regression on all features is better: its AUC is higher by {lead:.3f}."
        yield Note("comparator_is_better", text, lead=-lead.value)
    if analysis.selection_loses_signal:
        text = "All features together score clearly better than the selection, so it leaves out signal."
        yield Note(
            "lost_signal",
            text,
            "Try a larger {@panel}, or {@select=False}.",
            answers=[Option("panel")],
        )


def _reversals(analysis: Analysis) -> Iterator[Message]:
    agreeing, compared = analysis.markers.agreeing_centres
    if names := [analysis.table.schema.shown_names[i] for i in analysis.short_list if agreeing[i] < compared[i]]:
        text = "These do not go the same way at every centre: {names}."
        yield Note("reversed", text, "At a small centre that may be chance.", columns=names, names=listed(names))


def _doubtful_markers(analysis: Analysis) -> Iterator[Message]:
    """A note on the table matters more once the model rests on the column."""
    table = analysis.table
    shown = {table.schema.features[i][0]: table.schema.shown_names[i] for i in analysis.short_list}
    for note in table.messages:
        if note.code not in _DOUBTFUL:
            continue
        if names := [shown[column] for column in note.columns if column in shown]:
            yield Note(
                "doubtful_marker",
                _DOUBTFUL[note.code],
                note.remedy,
                columns=names,
                answers=note.answers,
                names=listed(names),
            )
