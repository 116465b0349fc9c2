"""Training data as blocks of rows. Everything that training needs from the data is a sum over them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from lvqkit._base.arrays import Array

Sums = tuple[Any, ...]


class Chunk(NamedTuple):
    """Some rows, with their class indices and weights."""

    X: Array
    y: Array
    weight: Array


class Rows(Protocol):
    """Blocks of rows, wherever they are stored."""

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        """Add up `function(block, *args)` over the blocks, term by term."""

    def map(self, function: Callable[..., Chunk], *args: Any) -> "Rows":
        """Replace each block by `function(block, *args)`."""

    def gather(self) -> Chunk:
        """All rows as one block."""


def row_slices(n_rows: int, n_columns: int) -> list[slice]:
    """Cut rows into blocks that stay in the cache and are still long enough for BLAS."""
    longest = max(1024, min(8192, 2**18 // max(n_columns, 1)))
    longest = max(1, min(longest, 2**23 // max(n_columns, 1)))
    n_blocks = max(1, -(-n_rows // longest))
    return [slice(n_rows * i // n_blocks, n_rows * (i + 1) // n_blocks) for i in range(n_blocks)]


def add_up(parts: Iterable[Sums]) -> Sums:
    """Add tuples term by term, in order, so that the rounding does not depend on who computed them."""
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total = tuple(a + b for a, b in zip(total, part, strict=True))
    return total


@dataclass(frozen=True)
class LocalRows:
    """Blocks in this process, worked through by a pool of threads if there is one."""

    blocks: list[Chunk]
    pool: Executor | None = None

    @classmethod
    def split(cls, data: Chunk, pool: Executor | None = None) -> "LocalRows":
        return cls([Chunk(data.X[s], data.y[s], data.weight[s]) for s in row_slices(*data.X.shape)], pool)

    def sum(self, function: Callable[..., Sums], *args: Any) -> Sums:
        return add_up(self._each(function, args))

    def map(self, function: Callable[..., Chunk], *args: Any) -> "LocalRows":
        return LocalRows(list(self._each(function, args)), self.pool)

    def gather(self) -> Chunk:
        if len(self.blocks) == 1:
            return self.blocks[0]
        return Chunk(*(np.concatenate(part) for part in zip(*self.blocks, strict=True)))

    def _each(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Iterator[Any]:
        if self.pool is None or len(self.blocks) == 1:
            return (function(block, *args) for block in self.blocks)
        return self.pool.map(lambda block: function(block, *args), self.blocks)
