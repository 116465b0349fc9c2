"""The classifier of a study with centres."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lvqkit.core.preprocessing.scale import Percentiles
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
        percentiles = Percentiles.fit(rows, np.ones(len(rows)))
        rows = percentiles.apply(rows)
        strength = agreed_strength(rows, labels, np.zeros(len(rows)) if centres is None else np.asarray(centres))
        strength = np.maximum(strength, _LEAST)
        plain = GLVQ(**self.get_params(deep=False) | {"scale": "linear", "standardize": False})
        plain.fit(rows * strength, labels, check_weights(sample_weight, len(rows)), groups=groups)

        # The same distances, with the weights moved from the columns into Ω, whose trace is 1.
        model = plain.model_
        weights = strength[model.span.active]
        size = np.sqrt(np.mean(weights**2))
        standard = model.coordinates.standard
        standard = replace(standard, mean=standard.mean / strength, scale=standard.scale / size)
        coordinates = replace(model.coordinates, standard=standard, steps=(percentiles,))
        model = replace(
            model,
            coordinates=coordinates,
            prototypes=model.prototypes * size / weights,
            omega=model.omega * weights / size,
        )
        self._forget("column_names_", "schema_", "selection_", "reference_", "provenance_")
        self.__dict__.update(plain._state() | {"model_": model})
        return self
