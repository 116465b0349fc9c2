"""Select features inside a scikit-learn pipeline, and score the whole procedure on unseen rows."""

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from lvqkit import GMLVQ, NafesSelector

X, y = load_breast_cancer(return_X_y=True)
X = np.c_[X, np.random.default_rng(0).normal(size=X.shape)]  # 30 real columns, then 30 of noise

pipeline = make_pipeline(NafesSelector(random_state=0), GMLVQ(class_weight="balanced"))
scores = cross_val_score(
    pipeline, X, y, cv=StratifiedKFold(5, shuffle=True, random_state=0), scoring="balanced_accuracy"
)
kept = pipeline.fit(X, y)[0].support_
print(f"Balanced accuracy {scores.mean():.3f}; kept {kept[:30].sum()} real and {kept[30:].sum()} noise columns")
