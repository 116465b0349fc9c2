"""What researchers would use instead, on ranked and imputed columns. All weigh the classes equally."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from lvqkit.core.preprocessing.base import applied
from lvqkit.core.preprocessing.scale import fit_scale

_BALANCED: dict[str, Any] = {"class_weight": "balanced", "random_state": 0}


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on class indicators. A row goes to the class whose mean prediction is nearest."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_ = np.unique(y)
        member = y[:, None] == self.classes_
        self.pls_ = PLSRegression(min(self.n_components, X.shape[1])).fit(X, member * 1.0)
        self.centres_ = member.T @ self.pls_.predict(X) / member.sum(axis=0)[:, None]
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[np.linalg.norm(self.pls_.predict(X)[:, None] - self.centres_, axis=2).argmin(axis=1)]


class EBM(ClassifierMixin, BaseEstimator):
    """interpret's explainable boosting machine, which takes no class weights."""

    def fit(self, X: Any, y: Any) -> Self:
        from interpret.glassbox import ExplainableBoostingClassifier

        machine = ExplainableBoostingClassifier(outer_bags=1, interactions=0, n_jobs=1, random_state=0)
        self.machine_, self.classes_ = machine.fit(X, y, compute_sample_weight("balanced", y)), np.unique(y)
        return self

    def predict(self, X: Any) -> Any:
        return self.machine_.predict(X)


class Scale(TransformerMixin, BaseEstimator):
    """lvqkit's own, so that no one gains from a better preparation."""

    def __init__(self, scale: str) -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        self.steps_ = fit_scale(X, np.ones(len(X)), self.scale)
        return self

    def transform(self, X: Any) -> Any:
        return applied(self.steps_, X)


def ranked(*steps: Any, scale: str = "rank") -> Any:
    """The preparation sees no labels, so a search shares it, as AutoLVQ's does."""
    return make_pipeline(Scale(scale), SimpleImputer(), StandardScaler(), *steps)


def tuned(model: Any, **grid: Any) -> Any:
    return GridSearchCV(model, grid, scoring="balanced_accuracy", cv=StratifiedKFold(3, shuffle=True, random_state=0))


def logistic() -> Any:
    return LogisticRegression(max_iter=2000, **_BALANCED)


def classifiers() -> dict[str, Any]:
    svm = tuned(SVC(**_BALANCED), C=[1, 10, 100], gamma=["scale", 1e-4, 1e-3, 1e-2, 1e-1])
    return {
        "SVM": ranked(svm),
        "SVM, auto": ranked(svm, scale="auto"),
        "Logistic": ranked(logistic()),
        "PLS-DA": ranked(tuned(PLSDA(), n_components=[1, 2, 3, 5, 8])),
        "Forest": ranked(RandomForestClassifier(**_BALANCED)),
        "Boosting": ranked(HistGradientBoostingClassifier(**_BALANCED)),
        "EBM": ranked(EBM()),
    }


def panels(size: int, n_features: int) -> dict[str, Any]:
    return {
        "F-test": ranked(SelectKBest(k=size), logistic()),
        "RFE": ranked(RFE(logistic(), n_features_to_select=size, step=max(1, n_features // 50))),
    }
