"""Let AutoLVQ choose a model, ask it why it classified a row as it did, and keep it in a file."""

import numpy as np
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

from lvqkit import AutoLVQ, load, save

data = load_wine()
X_train, X_test, y_train, y_test = train_test_split(data.data, data.target, stratify=data.target, random_state=0)
model = AutoLVQ(random_state=0).fit(X_train, y_train)
print(model.choice_)

save(model, "wine.lvq")
model = load("wine.lvq")
print(f"Accuracy on unseen rows: {model.score(X_test, y_test):.3f}")

reasons = model.explain(X_test[:1])
print(f"The first is class {reasons.winner_label[0]} rather than {reasons.rival_label[0]}, mostly for:")
for i in np.argsort(-reasons.contributions[0])[:3]:
    print(f"  {data.feature_names[i]} = {X_test[0, i]:g}")
