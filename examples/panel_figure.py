"""Find a small panel, name its stand-ins, and draw the figure that opens the README."""

from matplotlib.figure import Figure
from sklearn.datasets import load_breast_cancer

from lvqkit import PanelSelector
from lvqkit.plots import PanelCurveDisplay, ProjectionDisplay, PrototypeDisplay

data = load_breast_cancer()
labels = data.target_names[data.target]
selector = PanelSelector(n_features=6, random_state=0).fit(data.data, labels)
for feature, others in selector.stand_ins_.items():
    print(f"{data.feature_names[feature]}: {', '.join(data.feature_names[others]) or 'no stand-in'}")

names, model = data.feature_names[selector.support_], selector.estimator_
figure = Figure((12, 3.4), layout="constrained")
left, middle, right = figure.subplots(1, 3, width_ratios=[1, 1.1, 1])
PanelCurveDisplay.from_estimator(selector, ax=left)
PrototypeDisplay.from_estimator(model, feature_names=names, ax=middle)
ProjectionDisplay.from_estimator(model, selector.transform(data.data), labels, ax=right)
figure.savefig("panel.png", dpi=110)
