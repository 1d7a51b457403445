"""A feature set as arrays: computed once, stored once, and shared by every fit."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from outfold.config.features import Step
from outfold.files import read_json, write_array, write_json, write_parquet
from outfold.recipe.steps import BoundStep
from outfold.recipe.text import tfidf
from outfold.recipe.workbench import Workbench, as_enum
from outfold.sampling import some_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Past this, a one-hot of every key costs more than the linear model that reads it adds.
MOST_ROWS_FOR_KEYS = 500_000
MOST_ONE_HOT_LEVELS = 40
FLOAT32_LIMIT = 1e37
ROWS_AT_A_TIME = 50_000


@dataclass(frozen=True)
class Column:
    name: str
    levels: int = 0  # of a category, whose values are then its codes; 0 for a number
    supervised: bool = False
    runs_away: bool = False  # most of its test values lie beyond those of train, as a date's do
    few_values: bool = False  # it holds a short range of whole numbers, as the hour or a small category does


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureTable:
    """Every array has the train rows, then the test rows."""

    values: np.ndarray  # float32, NaN where a number is missing
    columns: tuple[Column, ...]
    keys: np.ndarray  # int32 codes of the keys of target means, for models that give each level a weight instead
    text: csr_matrix | None
    fold_steps: tuple[BoundStep, ...]
    inputs: pl.DataFrame  # what the fold steps read

    @classmethod
    def of(cls, bench: Workbench, *, words: bool = True) -> FeatureTable:
        frame = bench.frame
        values, columns = as_matrix(frame.select(bench.visible("number", "date", "category", "code")))
        needed = dict.fromkeys(name for bound in bench.fold_steps for name in bound.columns)
        texts = [frame[name] for name in bench.visible("text")]
        return cls(
            values=values if columns else np.zeros((len(frame), 1), np.float32),
            columns=_described(columns, values, bench.train_rows) if columns else (Column("constant"),),
            keys=_key_codes(bench),
            text=tfidf(texts) if texts and words else None,
            fold_steps=bench.fold_steps,
            inputs=frame.select(list(needed)),
        )

    def save(self, folder: Path) -> None:
        steps = [{"step": bound.step.written(), "columns": bound.columns} for bound in self.fold_steps]
        words = None if self.text is None else self.text.shape[1]
        write_json(folder / "table.json", {"columns": list(map(asdict, self.columns)), "steps": steps, "words": words})
        arrays = {"values": self.values, "keys": self.keys}
        if self.text is not None:
            arrays |= {f"text_{part}": getattr(self.text, part) for part in ("data", "indices", "indptr")}
        for name, array in arrays.items():
            write_array(folder / f"{name}.npy", array)
        write_parquet(folder / "inputs.parquet", self.inputs, compression="lz4")

    @classmethod
    def load(cls, folder: Path) -> FeatureTable:
        about, values = read_json(folder / "table.json"), np.load(folder / "values.npy", mmap_mode="r")
        text = None
        if about["words"] is not None:
            from scipy.sparse import csr_matrix

            parts = tuple(np.load(folder / f"text_{part}.npy") for part in ("data", "indices", "indptr"))
            text = csr_matrix(parts, shape=(len(values), about["words"]))
        return cls(
            values=np.asarray(values),
            columns=tuple(Column(**column) for column in about["columns"]),
            keys=np.load(folder / "keys.npy"),
            text=text,
            fold_steps=tuple(BoundStep(Step(**bound["step"]), tuple(bound["columns"])) for bound in about["steps"]),
            inputs=pl.read_parquet(folder / "inputs.parquet"),
        )


def as_matrix(frame: pl.DataFrame, *, supervised: bool = False) -> tuple[np.ndarray, tuple[Column, ...]]:
    """Finite float32 values or NaN; categories as codes, with missing as a level of its own; dates as days."""
    values, coded = np.empty(frame.shape, np.float32), [_coded(column) for column in frame]
    # A stretch of rows at a time, so that millions of them need no second copy.
    for start in range(0, frame.height, ROWS_AT_A_TIME):
        block = [column.slice(start, ROWS_AT_A_TIME).cast(pl.Float32) for column, _ in coded]
        pl.DataFrame(block).to_numpy().clip(-FLOAT32_LIMIT, FLOAT32_LIMIT, out=values[start : start + ROWS_AT_A_TIME])
    return values, tuple(Column(column.name, levels, supervised) for column, levels in coded)


def _coded(column: pl.Series) -> tuple[pl.Series, int]:
    if column.dtype.is_temporal():
        return column.dt.epoch("s") / 86_400, 0
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column, 0
    codes = (as_enum(column).to_physical().cast(pl.UInt32) + 1).fill_null(0)
    return codes, int(codes.to_numpy().max(initial=0)) + 1


def _described(columns: tuple[Column, ...], values: np.ndarray, train_rows: int) -> tuple[Column, ...]:
    train, test = (part[some_rows(len(part), 20_000)] for part in (values[:train_rows], values[train_rows:]))
    beyond = ((test < np.fmin.reduce(train)) | (test > np.fmax.reduce(train))).sum(axis=0) > max(len(test) / 2, 5)
    return tuple(
        replace(column, runs_away=bool(away) and not column.levels, few_values=_has_few_values(own))
        for column, away, own in zip(columns, beyond, values.T, strict=True)
    )


def _has_few_values(values: np.ndarray) -> bool:
    """The first rows rule out most columns."""
    parts = (np.nan_to_num(part) for part in (values[:100], values))
    return all(np.ptp(part) <= MOST_ONE_HOT_LEVELS and np.all(part % 1 == 0) for part in parts)


def _key_codes(bench: Workbench) -> np.ndarray:
    from outfold_features.codes import key_codes

    keys = bench.mean_keys if len(bench.frame) <= MOST_ROWS_FOR_KEYS else []
    codes = np.empty((len(bench.frame), len(keys)), np.int32)
    for position, key in enumerate(keys):
        codes[:, position] = key_codes(bench.frame, key)[0]
    return codes
