"""Dask arrays as chunks of rows. Each sum is one pass over the chunks, wherever they are; no row leaves its worker."""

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

_Step = tuple[Callable[..., Any], tuple[Any, ...]]  # a function of a chunk, and its other arguments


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
        for part in LocalRows.split(Chunk(X, y, weight)).chunks:
            for function, args in self.steps:
                part = function(part, *args)
            parts.append(part)
        return np.array([_Total(add_up(parts))])


@dataclass(frozen=True)
class DaskRows:
    """`Rows` in Dask arrays. What `map` is given is kept as `steps`, and done anew in each pass."""

    X: Any
    y: Any
    weight: Any
    steps: tuple[_Step, ...] = ()

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any) -> "DaskRows":
        """The rows of X whose weight is above zero, with the labels and weights cut into the same chunks."""
        X = in_row_chunks(X)
        if sample_weight is None:
            weight = da.ones(len(X), chunks=X.chunks[:1])
        else:
            weight = _chunked_like(X, sample_weight, "sample_weight")
        return cls(X, _chunked_like(X, y, "y"), weight).map(_weighted_rows)

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        """Add up `function(chunk, *args)` over the chunks, term by term, in one pass."""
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
        """Replace each chunk by `function(chunk, *args)`, lazily."""
        return replace(self, steps=(*self.steps, (function, args)))

    def gather(self) -> Chunk:
        """Refuse to bring all rows to one place."""
        raise InputError(
            "This fit needs all rows in one place, which Dask arrays avoid. Use solver='lbfgs' and "
            "prototype_init='auto', with more rows than columns; or pass X.compute() if it fits in memory."
        )

    def classes(self) -> Classes:
        """The classes among the labels, counted in one pass."""
        rows_by_label, weight_by_label = self.sum(_label_counts)
        if not rows_by_label:
            raise InputError("There are no rows with a weight above zero.")
        labels = sorted(rows_by_label)
        n_rows = np.array([rows_by_label[label] for label in labels])
        weight = np.array([weight_by_label[label] for label in labels])
        return Classes(np.array(labels), n_rows, weight)

    def indexed(self, classes: Classes) -> "DaskRows":
        """The rows with class indices in place of labels."""
        return self.map(_with_indices, classes)


def in_row_chunks(X: Any) -> Any:
    """A Dask array of numbers in chunks of whole rows. Refuses any other kind of Dask collection."""
    if not isinstance(X, da.Array) or X.ndim != 2 or X.dtype.kind not in "biuf":
        raise InputError(
            "X must be a Dask array of numbers with two axes. A data frame has to_dask_array(lengths=True)."
        )
    return _with_known_sizes(X).rechunk({1: -1})


def map_rows(function: Callable[[Array], Array], X: Any) -> Any:
    """Apply a function to each chunk of rows, lazily."""
    example = function(np.zeros((1, X.shape[1])))
    layout = {"drop_axis": 1} if example.ndim == 1 else {"chunks": (X.chunks[0], example.shape[1:])}
    return X.map_blocks(function, meta=example[:0], **layout)


def _with_known_sizes(array: Any) -> Any:
    """The array, with the sizes of its chunks computed if Dask does not know them."""
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _chunked_like(X: Any, values: Any, name: str) -> Any:
    """An argument with one value for each row, as a Dask array in the chunks of X's rows."""
    in_memory = not dask.is_dask_collection(values)
    values = np.asarray(values) if in_memory else _with_known_sizes(da.asarray(values))
    if values.shape != (len(X),):
        raise InputError(f"{name} has shape {values.shape}, but X has {len(X)} rows. Give one value for each.")
    # Persisting sends values from this process once, and not with every pass.
    return da.from_array(values, X.chunks[:1]).persist() if in_memory else values.rechunk(X.chunks[:1])


def _weighted_rows(chunk: Chunk) -> Chunk:
    """Check a chunk's weights, and leave out its rows of weight 0."""
    if len(chunk.y) and not check_weights(chunk.weight, len(chunk.y), allow_all_zero=True).all():
        chunk = Chunk(*(part[chunk.weight > 0] for part in chunk))
    return chunk._replace(weight=chunk.weight.astype(float, copy=False))


def _label_counts(chunk: Chunk) -> Sums:
    """The number of rows and the total weight of each label, as counters that add up over chunks."""
    if len(chunk.y):
        with checking_input():
            check_classification_targets(chunk.y)
    classes, _ = Classes.encode(chunk.y, chunk.weight)
    labels = classes.labels.tolist()
    rows_by_label = Counter(dict(zip(labels, classes.n_rows.tolist(), strict=True)))
    weight_by_label = Counter(dict(zip(labels, classes.weight.tolist(), strict=True)))
    return rows_by_label, weight_by_label


def _with_indices(chunk: Chunk, classes: Classes) -> Chunk:
    return chunk._replace(y=classes.indices_of(chunk.y, "y"))
