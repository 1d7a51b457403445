"""The smoothed mean of the target for each level of a key, with all inner folds counted in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import NonNegativeFloat

from outfold_features.base import Columns
from outfold_features.codes import KeyIndex, Names, densify
from outfold_features.crossfit import CrossFitted, Folds
from outfold_features.keyed import HasKeys, call
from outfold_features.target import Target

# Bounds on the estimated smoothing, in rows. The upper one keeps a key without a main effect from turning constant.
LEAST_SMOOTHING, MOST_SMOOTHING = 0.1, 1000.0


@dataclass(eq=False)
class TargetMean(HasKeys, CrossFitted):
    """Each level's mean target, pulled towards the overall mean as if by `smoothing` more rows.

    Every inner fold is pulled towards the same mean, that of all training rows. Were it each fold's
    own, the value of a rare level would tell a tree its fold, and with it something of its target.
    """

    smoothing: Literal["auto"] | NonNegativeFloat = "auto"
    folds: Folds = field(default=10, kw_only=True)

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        for _ in self._encode_training(frame, target, None):
            pass

    def _learn_transform(self, frame: pl.DataFrame, target: Target, groups: Any) -> Columns:
        return self._encode_training(frame, target, self._inner_folds(frame.height, groups))

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for key, codes in self.index_.find(frame):
            for name, table in self.tables_[key].items():
                yield pl.Series(name, table[codes])

    def _encode_training(self, frame: pl.DataFrame, target: Target, fold_of: np.ndarray | None) -> Iterator[pl.Series]:
        """Learns the tables and, given inner folds, yields the training rows' columns."""
        self.index_ = KeyIndex(self._keys(frame))
        self.tables_: dict[Names, dict[str, np.ndarray]] = {}
        outputs = {suffix: _Centred(values, target) for suffix, values in target.columns().items()}
        for key, codes in self.index_.learn(frame):
            n = self.index_.size(key)
            cell_of, level_of = (codes, np.arange(n)) if fold_of is None else self._cells(codes, n, fold_of)
            cell_counts = np.bincount(cell_of, target.weights, len(level_of))
            counts = np.bincount(level_of, cell_counts, n)
            other_counts = counts[level_of] - cell_counts
            self.tables_[key] = {}
            for suffix, output in outputs.items():
                name = call("mean", key) + suffix
                cell_sums = np.bincount(cell_of, output.weighted, len(level_of))
                sums = np.bincount(level_of, cell_sums, n)
                smoothing = output.smoothing(sums, counts) if self.smoothing == "auto" else self.smoothing
                self.tables_[key][name] = output.shrunk(np.append(sums, 0), np.append(counts, 0), smoothing)
                if fold_of is not None:
                    yield pl.Series(name, output.shrunk(sums[level_of] - cell_sums, other_counts, smoothing)[cell_of])

    def _cells(self, codes: np.ndarray, n: int, fold_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A cell is one level in one fold. Returns each row's cell and each cell's level."""
        cell_of = codes * self.folds
        cell_of += fold_of
        if n * self.folds <= len(codes):
            return cell_of, np.arange(n).repeat(self.folds)
        cell_of, cells = densify(cell_of, n * self.folds)
        return cell_of, cells // self.folds


class _Centred:
    """One column of the target, less its mean."""

    def __init__(self, values: np.ndarray, target: Target) -> None:
        self.prior = target.mean(values)
        centred = values - self.prior
        self.weighted = centred if target.weights is None else centred * target.weights
        self.squares = float((self.weighted * centred).sum())

    def shrunk(self, sums: np.ndarray, counts: np.ndarray, smoothing: float) -> np.ndarray:
        return (self.prior + np.where(counts > 0, sums / (counts + smoothing), 0)).astype(np.float32)

    def smoothing(self, sums: np.ndarray, counts: np.ndarray) -> float:
        """The variance within levels over that between them, by one-way analysis of variance."""
        present = counts > 0
        sums, counts = sums[present], counts[present]
        rows, levels = counts.sum(), len(counts)
        if levels < 2 or rows - levels < 0.5:
            return MOST_SMOOTHING
        explained = (sums**2 / counts).sum()
        within = max(self.squares - explained, 0) / (rows - levels)
        between = (explained - (levels - 1) * within) / (rows - (counts**2).sum() / rows)
        return float(np.clip(within / between, LEAST_SMOOTHING, MOST_SMOOTHING)) if between > 0 else MOST_SMOOTHING
