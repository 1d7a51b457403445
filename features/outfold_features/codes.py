"""Dense integer codes for columns and their combinations, on which counting is one `np.bincount`."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
import polars as pl

Key = str | Sequence[str]
"""A column's name, or the names of a combination."""

Names = tuple[str, ...]


def key_names(key: Key | None) -> Names:
    return (key,) if isinstance(key, str) else tuple(key or ())


def key_codes(frame: pl.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, int]:
    """Each row's level of a combination of columns, numbered from 0 in sorted order, and the number of levels."""
    codes, n = np.zeros(frame.height, dtype=np.intp), 1
    for position, name in enumerate(columns):
        own, levels = factorize(frame[name])
        codes, n = combine_codes(codes, n, own, len(levels)) if position else (own, len(levels))
    return codes, n


def combine_codes(a: np.ndarray, n_a: int, b: np.ndarray, n_b: int) -> tuple[np.ndarray, int]:
    """Dense codes for the pairs of two arrays of codes, and the number of pairs that occur."""
    codes, seen = densify(a.astype(np.int64, copy=False) * n_b + b, int(n_a) * int(n_b))
    return codes, len(seen)


def densify(values: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """For int64 values in [0, bound): each one's rank among the distinct values, and those values."""
    if bound <= 4 * len(values) + 1024:
        present = np.zeros(bound, dtype=bool)
        present[values] = True
        seen = np.flatnonzero(present)
        if len(seen) == bound:
            return values, seen
        ranks = np.empty(bound, dtype=np.intp)
        ranks[seen] = np.arange(len(seen))
        return ranks[values], seen
    row_bits = len(values).bit_length()
    if bound.bit_length() + row_bits > 63:
        seen, codes = np.unique(values, return_inverse=True)
        return codes, seen
    # Sorting values with their row in the low bits is several times as fast as an argsort.
    packed = (values << row_bits) | np.arange(len(values))
    packed.sort()
    ordered = packed >> row_bits
    first = np.diff(ordered, prepend=-1) != 0
    codes = np.empty(len(values), dtype=np.intp)
    codes[packed & ((1 << row_bits) - 1)] = np.cumsum(first) - 1
    return codes, ordered[first]


def factorize(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each row's code, and the level that each code stands for. Levels are sorted, and null is the first."""
    if column.null_count() == len(column):
        return np.zeros(len(column), dtype=np.intp), column.head(1)
    if isinstance(column.dtype, pl.Enum):
        codes, levels = factorize(column.to_physical())
        return codes, levels.cat.to(column.dtype)
    if column.dtype.is_temporal() or column.dtype == pl.Boolean:
        codes, levels = factorize(column.cast(pl.Int64))
        return codes, levels.cast(column.dtype)
    if column.dtype.is_integer():
        low, high = cast(int, column.min()), cast(int, column.max())
        if -(2**61) < low <= high < 2**61:
            return _by_offset(column, low - column.has_nulls(), high)
    if column.dtype.is_float():
        # Hashing tells -0.0 from 0.0.
        return _by_hash(column.fill_nan(None).set(column == 0, 0.0))
    return _by_hash(column.cast(pl.String) if column.dtype == pl.Categorical else column)


def _by_offset(column: pl.Series, first: int, last: int) -> tuple[np.ndarray, pl.Series]:
    """For integers from `first`, which stands for null if there are nulls, to `last`."""
    filled = column.cast(pl.Int64).fill_null(first) if column.has_nulls() else column
    codes, seen = densify(np.subtract(filled.to_numpy(), first, dtype=np.int64, casting="unsafe"), last - first + 1)
    levels = pl.Series(column.name, seen + first)
    return codes, (levels.scatter(0, None) if column.has_nulls() else levels).cast(column.dtype)


def _by_hash(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    # Arrow finds levels and codes in one pass over the rows, where polars takes two.
    encoded = column.to_arrow().dictionary_encode(null_encoding="encode")
    levels = pl.Series(column.name, encoded.dictionary)
    order = levels.arg_sort().to_numpy()
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = np.arange(len(order))
    return ranks[encoded.indices.to_numpy()], levels.gather(order)


def example_rows(codes: np.ndarray, n: int) -> np.ndarray:
    """One row of each level."""
    rows = np.empty(n, dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def positions(values: pl.Series, levels: pl.Series) -> np.ndarray:
    """Where each value stands among the levels, or len(levels) for one that is absent."""
    if values.dtype != levels.dtype:
        # pandas turns integers into floats as soon as one is missing.
        common = pl.Float64 if values.dtype.is_numeric() and levels.dtype.is_numeric() else pl.String
        if values.dtype.is_temporal() and levels.dtype.is_temporal():
            values = values.cast(levels.dtype)
        else:
            values, levels = values.cast(common), levels.cast(common)
    codes, distinct = factorize(pl.concat([levels, values]))
    found = np.full(len(distinct), len(levels))
    found[codes[: len(levels)]] = np.arange(len(levels))
    return found[codes[len(levels) :]]


class KeyIndex:
    """Numbers the levels of several keys in one frame and finds them again in another.

    A key with n levels has codes 0 to n - 1, and n for a level that was not learned. Keys that
    start with the same columns share that work.
    """

    def __init__(self, keys: Sequence[Key]) -> None:
        self.keys = list(dict.fromkeys(key_names(key) for key in keys))
        if () in self.keys:
            raise ValueError(f"keys is {keys!r}; each key needs at least one column.")
        self.levels: dict[str, pl.Series] = {}
        self.pairs: dict[Names, np.ndarray] = {}

    def size(self, key: Names) -> int:
        return len(self.levels[key[0]] if len(key) == 1 else self.pairs[key])

    def learn(self, frame: pl.DataFrame) -> Iterator[tuple[Names, np.ndarray]]:
        return self._each(frame, learn=True)

    def find(self, frame: pl.DataFrame) -> Iterator[tuple[Names, np.ndarray]]:
        return self._each(frame, learn=False)

    def _each(self, frame: pl.DataFrame, learn: bool) -> Iterator[tuple[Names, np.ndarray]]:
        done: dict[Names, np.ndarray] = {}
        last_use = {
            part: position
            for position, key in enumerate(self.keys)
            for i in range(len(key))
            for part in (key[: i + 1], key[i : i + 1])
        }
        for position, key in enumerate(self.keys):
            yield key, self._codes(frame, key, done, learn)
            # Codes take eight bytes a row, so only those that a later key builds on are kept.
            done = {part: codes for part, codes in done.items() if last_use[part] > position}

    def _codes(self, frame: pl.DataFrame, key: Names, done: dict[Names, np.ndarray], learn: bool) -> np.ndarray:
        if key in done:
            return done[key]
        if len(key) == 1:
            codes, levels = factorize(frame[key[0]])
            if learn:
                self.levels[key[0]] = levels
            elif not levels.equals(self.levels[key[0]], check_dtypes=True):
                codes = positions(levels, self.levels[key[0]])[codes]
        else:
            head, last = (self._codes(frame, part, done, learn) for part in (key[:-1], key[-1:]))
            radix = self.size(key[-1:]) + 1
            codes, pairs = densify(head * radix + last, (self.size(key[:-1]) + 1) * radix)
            if learn:
                self.pairs[key] = pairs
            else:
                learned = self.pairs[key]
                at = np.searchsorted(learned, pairs)
                codes = np.where(learned.take(at, mode="clip") == pairs, at, len(learned))[codes]
        done[key] = codes
        return codes
