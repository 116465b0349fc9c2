"""Training data as chunks of rows. Everything that training needs from the data is a sum over them."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from lvqkit._base.arrays import Array

Sums = tuple[Any, ...]  # numbers and arrays that add up over chunks, term by term


class Chunk(NamedTuple):
    """Some rows, with their class indices and weights."""

    X: Array
    y: Array
    weight: Array


class Rows(Protocol):
    """Chunks of rows, wherever they are stored."""

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        """Add up `function(chunk, *args)` over the chunks, term by term."""

    def map(self, function: Callable[..., Chunk], *args: Any) -> "Rows":
        """Replace each chunk by `function(chunk, *args)`."""

    def gather(self) -> Chunk:
        """All rows as one chunk."""


def row_slices(n_rows: int, n_columns: int) -> list[slice]:
    """Cut rows into chunks that stay in the cache and are still long enough for BLAS."""
    width = max(n_columns, 1)
    longest = max(1024, min(8192, 2**18 // width))
    longest = max(1, min(longest, 2**23 // width))  # for very wide rows, memory comes first
    n_chunks = max(1, math.ceil(n_rows / longest))
    return [slice(n_rows * i // n_chunks, n_rows * (i + 1) // n_chunks) for i in range(n_chunks)]


def add_up(parts: Iterable[Sums]) -> Sums:
    """Add tuples term by term, in order, so that the rounding does not depend on who computed them."""
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total = tuple(a + b for a, b in zip(total, part, strict=True))
    return total


@dataclass(frozen=True)
class LocalRows:
    """Chunks in this process, worked through by a pool of threads if there is one."""

    chunks: list[Chunk]
    pool: Executor | None = None

    @classmethod
    def split(cls, data: Chunk, pool: Executor | None = None) -> "LocalRows":
        """Cut one chunk into several of a good size."""
        chunks = [Chunk(data.X[rows], data.y[rows], data.weight[rows]) for rows in row_slices(*data.X.shape)]
        return cls(chunks, pool)

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        return add_up(self._each(function, args))

    def map(self, function: Callable[..., Chunk], *args: Any) -> "LocalRows":
        return LocalRows(list(self._each(function, args)), self.pool)

    def gather(self) -> Chunk:
        if len(self.chunks) == 1:
            return self.chunks[0]
        return Chunk(*(np.concatenate(part) for part in zip(*self.chunks, strict=True)))

    def _each(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Iterator[Any]:
        """`function(chunk, *args)` for each chunk, in order."""
        if self.pool is None or len(self.chunks) == 1:
            return (function(chunk, *args) for chunk in self.chunks)
        return self.pool.map(lambda chunk: function(chunk, *args), self.chunks)
