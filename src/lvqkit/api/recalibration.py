"""The result that `recalibrate` returns."""

from lvqkit.api.validation import Validation
from lvqkit.deployment.recalibration import Recalibrated
from lvqkit.estimators.fitted import FittedLVQ
from lvqkit.persistence.folders import MODEL
from lvqkit.persistence.model_file import model_bytes


class Recalibration(Validation):
    """A model for a new site, and its figures there. `predict` and `validate` take it, and `save` adds `model.lvq`.

    Examples
    --------
    >>> import lvqkit
    >>> from sklearn.datasets import load_breast_cancer
    >>> rows = load_breast_cancer(as_frame=True).frame
    >>> study = lvqkit.analyze(rows[::2], "target", only="mean radius", positive=0, select=False, jobs=1)
    >>> lvqkit.recalibrate(study, rows[1::2]).model.feature_names_in_.tolist()
    ['mean radius']
    """

    _cohort: Recalibrated

    @property
    def model(self) -> FittedLVQ:
        """The new model."""
        return self._cohort.classifier

    def _files(self) -> dict[str, bytes]:
        return super()._files() | {MODEL: model_bytes(self.model)}
