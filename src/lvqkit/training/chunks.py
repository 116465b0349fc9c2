"""Dask arrays as blocks of rows. Each sum is one pass over the chunks, wherever they are; no row leaves its worker."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from lvqkit._base.arrays import Array
from lvqkit._base.errors import InputError, checking_input
from lvqkit.core.rows import Chunk, LocalRows, Sums, add_up
from lvqkit.training.inputs import Classes, check_weights

_Step = tuple[Callable[..., Any], tuple[Any, ...]]


class _Total:
    """A chunk's sums, as one element of an array that Dask can add up in a tree."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums

    def __add__(self, other: "_Total") -> "_Total":
        return _Total(add_up([self.sums, other.sums]))


class _Pass:
    """What one pass does to a chunk. As a plain object it is sent whole, and Dask does not look inside."""

    def __init__(self, steps: tuple[_Step, ...]) -> None:
        self.steps = steps

    def __call__(self, X: Array, y: Array, weight: Array) -> Array:
        parts = []
        for part in LocalRows.split(Chunk(X, y, weight)).blocks:
            for function, args in self.steps:
                part = function(part, *args)
            parts.append(part)
        return np.array([_Total(add_up(parts))])


@dataclass(frozen=True)
class DaskRows:
    X: Any
    y: Any
    weight: Any
    steps: tuple[_Step, ...] = ()

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any) -> "DaskRows":
        X = in_row_chunks(X)
        weight = (
            da.ones(len(X), chunks=X.chunks[:1]) if sample_weight is None else _along(X, sample_weight, "sample_weight")
        )
        return cls(X, _along(X, y, "y"), weight).map(_weighted_rows)

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        totals = da.blockwise(
            _Pass((*self.steps, (function, args))),
            *("i", self.X, "ij", self.y, "i", self.weight, "i"),
            concatenate=True,
            adjust_chunks={"i": 1},
            meta=np.empty(0, dtype=object),
            name=f"lvqkit-{uuid4().hex}",  # saves hashing the parameters
        )
        return totals.sum(split_every=8, dtype=object, keepdims=True).compute()[0].sums

    def map(self, function: Callable[..., Chunk], *args: Any) -> "DaskRows":
        return replace(self, steps=(*self.steps, (function, args)))

    def gather(self) -> Chunk:
        raise InputError(
            "This fit needs all rows in one place, which Dask arrays avoid. Use solver='lbfgs' and "
            "prototype_init='auto', with more rows than columns; or pass X.compute() if it fits in memory."
        )

    def classes(self) -> Classes:
        n_rows, weights = self.sum(_label_counts)
        if not n_rows:
            raise InputError("There are no rows with a weight above zero.")
        labels = sorted(n_rows)
        return Classes(np.array(labels), np.array([n_rows[k] for k in labels]), np.array([weights[k] for k in labels]))

    def indexed(self, classes: Classes) -> "DaskRows":
        return self.map(_with_indices, classes)


def in_row_chunks(X: Any) -> Any:
    if not isinstance(X, da.Array) or X.ndim != 2 or X.dtype.kind not in "biuf":
        raise InputError(
            "X must be a Dask array of numbers with two axes. A data frame has to_dask_array(lengths=True)."
        )
    return _sized(X).rechunk({1: -1})


def map_rows(function: Callable[[Array], Array], X: Any) -> Any:
    """`function` on each chunk of rows, lazily."""
    example = function(np.zeros((1, X.shape[1])))
    layout = {"drop_axis": 1} if example.ndim == 1 else {"chunks": (X.chunks[0], example.shape[1:])}
    return X.map_blocks(function, meta=example[:0], **layout)


def _sized(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _along(X: Any, values: Any, name: str) -> Any:
    in_memory = not dask.is_dask_collection(values)
    values = np.asarray(values) if in_memory else _sized(da.asarray(values))
    if values.shape != (len(X),):
        raise InputError(f"{name} has shape {values.shape}, but X has {len(X)} rows. Give one value for each.")
    # Persisting sends values from this process once, and not with every pass.
    return da.from_array(values, X.chunks[:1]).persist() if in_memory else values.rechunk(X.chunks[:1])


def _weighted_rows(block: Chunk) -> Chunk:
    if len(block.y) and not check_weights(block.weight, len(block.y), allow_all_zero=True).all():
        block = Chunk(*(part[block.weight > 0] for part in block))
    return block._replace(weight=block.weight.astype(float, copy=False))


def _label_counts(block: Chunk) -> Sums:
    if len(block.y):
        with checking_input():
            check_classification_targets(block.y)
    classes = Classes.encode(block.y, block.weight)[0]
    return tuple(
        Counter(dict(zip(classes.labels.tolist(), v.tolist(), strict=True))) for v in (classes.n_rows, classes.weight)
    )


def _with_indices(block: Chunk, classes: Classes) -> Chunk:
    return block._replace(y=classes.indices_of(block.y, "y"))
