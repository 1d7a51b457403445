"""Categories as other categories, or as numbers that owe nothing to the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import polars as pl
from pydantic import PositiveInt

from outfold_features.base import Columns
from outfold_features.codes import Key, Names, example_rows, key_codes, key_names
from outfold_features.frames import categories, floats
from outfold_features.keyed import HasKeys, Lookup, call

ESCAPES = {"\\": "\\\\", "|": "\\|"}


def labels(frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> pl.Series:
    """A distinct text for each level of a key, such as `red|7`."""
    rows = example_rows(codes, n)
    parts = [_text(frame[name].gather(rows)).str.replace_many(ESCAPES).fill_null(r"\N") for name in key]
    return pl.select(pl.concat_str([pl.lit(part) for part in parts], separator="|")).to_series()


def _text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    # 7 and 7.0 are one level: pandas turns integers into floats as soon as one is missing.
    return column.cast(pl.String).str.strip_suffix(".0") if column.dtype.is_float() else column.cast(pl.String)


def most_frequent(counts: np.ndarray, limit: int) -> np.ndarray:
    return np.argsort(-counts, kind="stable")[:limit]


@dataclass(eq=False)
class Combine(HasKeys, Lookup):
    """One categorical column for each combination; without `keys`, for all the columns. Unseen ones are null."""

    def _keys(self, frame: pl.DataFrame) -> Sequence[Key]:
        return [frame.columns] if self.keys is None else self.keys

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> list[pl.Series]:
        texts = labels(frame, key, codes, n)
        return [texts.cast(pl.Enum(texts)).extend_constant(None, 1).alias(call("combine", key))]


@dataclass(eq=False)
class RareLevels(Lookup):
    """Merges levels with fewer than `min_count` rows, and unseen ones, into one. Missing values stay missing."""

    min_count: PositiveInt = 10
    label: str = "(rare)"

    def _keys(self, frame: pl.DataFrame) -> Sequence[Key]:
        return frame.columns

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> pl.Series:
        texts = _text(self.index_.levels[key[0]]).extend_constant(None, 1)
        texts = texts.set(pl.Series(np.bincount(codes, minlength=n + 1) < self.min_count), self.label)
        return texts.cast(pl.Enum(texts.drop_nulls().unique(maintain_order=True)))

    def _look_up(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, table: pl.Series) -> Columns:
        return [table.gather(pl.Series(codes).set(frame[key[0]].is_null(), None))]


@dataclass(eq=False)
class OneHot(HasKeys, Lookup):
    """An indicator for each of the `max_levels` most frequent levels."""

    max_levels: PositiveInt = 32

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> dict[str, int]:
        texts = labels(frame, key, codes, n)
        kept = np.sort(most_frequent(np.bincount(codes), self.max_levels)).tolist()
        return {f"{','.join(key)}={texts[level]}": level for level in kept}

    def _look_up(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, table: dict[str, int]) -> Columns:
        return [floats(name, codes == level) for name, level in table.items()]


@dataclass(eq=False)
class Ordinal(HasKeys, Lookup):
    """Each level's place in sorted order (an Enum's own order), or in `order`. Other levels are null."""

    order: Sequence[str] | None = None

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> list[pl.Series]:
        if self.order is None:
            places = np.arange(n, dtype=float)
            if len(key) == 1 and frame[key[0]].has_nulls():
                places = np.append(np.nan, places[:-1])
        else:
            place_of = {level: place for place, level in enumerate(self.order)}
            places = np.array([place_of.get(text, np.nan) for text in labels(frame, key, codes, n)])
        return [floats(call("ordinal", key), np.append(places, np.nan))]


@dataclass(eq=False)
class Hashing(HasKeys):
    """Each level's bucket among `n_buckets`, as a category. Unseen levels get buckets too."""

    n_buckets: PositiveInt = 256

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for key in map(key_names, self._keys(frame)):
            codes, n = key_codes(frame, key)
            # polars' own hash changes between its versions.
            buckets = np.array([crc32(text.encode()) for text in labels(frame, key, codes, n)]) % self.n_buckets
            yield categories(call("hash", key), buckets[codes], self.n_buckets)
