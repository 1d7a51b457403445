"""The frame of a step that learns a table for each key and looks rows up in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from outfold_features.base import Columns, Step
from outfold_features.codes import Key, KeyIndex, Names, key_names


@dataclass(eq=False)
class HasKeys(Step):
    """`keys` lists columns and combinations of columns; None means each column alone."""

    keys: Sequence[Key] | None = None

    def named_columns(self) -> list[str]:
        return list(dict.fromkeys(name for key in self.keys or () for name in key_names(key)))

    def _keys(self, frame: pl.DataFrame) -> Sequence[Key]:
        return frame.columns if self.keys is None else self.keys


class Lookup(Step):
    """A subclass supplies `_keys`, `_table` and `_look_up`. A table has one more entry, the last, for unseen levels."""

    def _keys(self, frame: pl.DataFrame) -> Sequence[Key]:
        raise NotImplementedError

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> Any:
        raise NotImplementedError

    def _look_up(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, table: Any) -> Columns:
        """By default a table is a list of named columns with a row for each level."""
        return [column.gather(codes) for column in table]

    def _learn_tables(self, frame: pl.DataFrame) -> Iterator[tuple[Names, np.ndarray]]:
        self.index_ = KeyIndex(self._keys(frame))
        self.tables_: dict[Names, Any] = {}
        for key, codes in self.index_.learn(frame):
            self.tables_[key] = self._table(frame, key, codes, self.index_.size(key))
            yield key, codes

    def _fit(self, frame: pl.DataFrame) -> None:
        for _ in self._learn_tables(frame):
            pass

    def _fit_transform(self, frame: pl.DataFrame) -> Columns:
        for key, codes in self._learn_tables(frame):
            yield from self._look_up(frame, key, codes, self.tables_[key])

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for key, codes in self.index_.find(frame):
            yield from self._look_up(frame, key, codes, self.tables_[key])


def call(function: str, key: Sequence[str]) -> str:
    """A column name such as count(a,b)."""
    return f"{function}({','.join(key)})"
