"""The classifier of a study with centres."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit.core.preprocessing.scale import Percentiles
from lvqkit.core.preprocessing.standardize import Moments, Standardize
from lvqkit.core.rows import Block, LocalRows
from lvqkit.estimators.classifiers import GLVQ
from lvqkit.training.centres import agreed_strength
from lvqkit.training.inputs import check_training_data, check_weights

_LEAST = 1e-3  # of a z, so that every column can be mapped back


class MultiCentreLVQ(GLVQ):
    """GLVQ on percentiles, with relevances that are not trained: they say how clearly the centres agree on a feature.

    A trained matrix fits what is particular to the training centres, and loses that at the next one.
    """

    def fit(  # type: ignore[override]
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        centres: ArrayLike | None = None,
    ) -> Self:
        """Without `centres`, all rows are from one."""
        rows, labels = check_training_data(self, X, y)
        weight = check_weights(sample_weight, len(rows))
        percentiles = Percentiles.fit(rows, np.ones(len(rows)))
        rows = percentiles.apply(rows)
        strength = agreed_strength(rows, labels, np.zeros(len(rows)) if centres is None else np.asarray(centres))
        standard = Standardize.of(Moments.of(LocalRows.split(Block(rows, labels, weight))), scaled=True)
        factors = np.maximum(strength, _LEAST) * standard.scale
        factors /= np.sqrt(np.mean(factors[percentiles.columns] ** 2)) if len(percentiles.columns) else 1.0
        plain = GLVQ(**self.get_params(deep=False) | {"scale": "linear", "standardize": False})
        plain.fit(standard.apply(rows) * factors, labels, weight, groups=groups)

        # The same distances, with the factors moved from the columns into Ω.
        model = plain.model_
        coordinates = replace(model.coordinates, standard=standard, steps=(percentiles,))
        factors = model.span.reduce(factors)
        model = replace(
            model, coordinates=coordinates, prototypes=model.prototypes / factors, omega=model.omega * factors
        )
        self._forget("column_names_", "schema_", "selection_", "reference_", "provenance_")
        self.__dict__.update(plain._state() | {"model_": model})
        return self
