"""The data sets of the accuracy benchmarks. Those in `SET_ASIDE` had no part in tuning AutoLVQ or the panels."""

from pathlib import Path
from typing import Any

from common import load
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

OMICS = ["cachexia", "urine_sex", "lung_serum", "crc_microbiome", "breast_lipids", "alzheimer_csf"]
FURTHER_OMICS = ["breast_lipids_external", "diabetes_microbiome", "stem_cells"]
OTHERS = ["ilpd", "heart_failure", "vertebral", "new_thyroid", "qsar_biodeg", "phoneme"]
NON_LINEAR = ["ionosphere", "letterrecognition", "satellite", "sonar", "vehicle", "vowel"]
FURTHER_WIDE = ["tcga_protein", "west_breast", "nutrimouse", "mdrr", "cox2"]
FURTHER_NARROW = ["cells", "olitos", "appendicitis", "mammographic", "australian", "chemical_diabetes"]
SET_ASIDE = ["lung_serum", *FURTHER_OMICS, *OTHERS[2::3], *NON_LINEAR[2::3], *FURTHER_WIDE, *FURTHER_NARROW]
NARROW_FOR_PANELS = ["vertebral", "satellite", "vowel", "cells", "olitos", "appendicitis", "australian"]  # of those
_MOST_ROWS = 800


def study(folder: Path, name: str) -> tuple[Any, Any]:
    """At most 800 rows, but for the non-linear sets."""
    X, y, _ = load(folder, name)
    if len(y) <= _MOST_ROWS or name in NON_LINEAR:
        return X, y
    return tuple(train_test_split(X, y, train_size=_MOST_ROWS, stratify=y, random_state=0)[::2])


def repeated_folds(y: Any) -> list[tuple[Any, Any]]:
    """Five folds, dealt the more often the smaller the table."""
    repeats = 1 if len(y) > _MOST_ROWS else 2 if len(y) > 150 else 3
    return list(RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(y, y))
