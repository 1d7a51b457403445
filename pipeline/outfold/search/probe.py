"""The probe: a quick LightGBM that measures the table and judges each change to the features."""

import math
from dataclasses import replace

import numpy as np

from outfold.config.features import DEFAULT_SET
from outfold.execution.candidate import Candidate
from outfold.execution.dataset import Dataset
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.models import lightgbm
from outfold.models.family import Shape
from outfold.task import Folds

RATE = 0.15
MOST_FOLDS = 8
ENOUGH_ROWS = 100_000
ENOUGH_UNITS = 12
SMALL_TABLE = 3_000


def shape_of(dataset: Dataset, features: str = DEFAULT_SET, **measured: float) -> Shape:
    table, heads = dataset.tables[features], dataset.heads.each
    outputs = heads[0].outputs
    shape = Shape(
        rows=dataset.train_rows,
        columns=len(table.columns) + outputs * table.keys.shape[1],
        outputs=outputs,
        regression=not heads[0].is_classification,
        keys=table.keys.shape[1],
        few_levels=sum(column.few_values for column in table.columns),
        has_text=table.text is not None,
    )
    return replace(shape, **measured)  # type: ignore[arg-type]


def probe_folds(folds: Folds) -> range:
    """The latest, since forward in time they have the most rows; only as many as it takes to judge a change."""
    count, size = len(folds.splits), len(folds.splits[-1].valid)
    enough = count if size <= 20 else max(2, min(MOST_FOLDS, 2 * math.ceil(ENOUGH_ROWS / size / 2)))
    return range(max(count - enough, 0), count)


class Probe:
    def __init__(self, runner: Runner, folds: range, seconds: float | None, most_rounds: int) -> None:
        """`seconds` is what each fit may take."""
        self.runner, self.seconds, self.most_rounds = runner, seconds, most_rounds
        self.folds = folds
        self.leaves = 0

    def first(self) -> Outcome:
        """Small and large trees are tried; the better size sets every later model's depth."""
        dataset = self.runner.dataset
        small = dataset.train_rows < SMALL_TABLE
        sizes = (4, 20) if small else (8, 64) if dataset.train_rows < 500_000 else (16, 128)
        folds = (
            self.folds
            if small or len(self.folds) == 2
            else self.folds[-math.ceil(5_000 / len(dataset.folds.splits[-1].valid)) :]
        )
        smaller, larger = self.runner.run([self._candidate(dataset, leaves) for leaves in sizes], folds)
        z = gain_z(larger, smaller)
        self.leaves = sizes[z > 0]
        chosen = self.on(dataset)
        # Where neither size is clearly better, later models take one between.
        self.suggested_leaves = self.leaves if abs(z) > 1.5 else round((self.leaves * sizes[0] * sizes[1]) ** (1 / 3))
        return chosen

    def on(self, dataset: Dataset, folds: range | None = None) -> Outcome:
        return self.runner.submit(self._candidate(dataset, self.leaves), folds or self.folds, dataset).result()

    def _candidate(self, dataset: Dataset, leaves: int) -> Candidate:
        shape = shape_of(dataset, leaves=leaves)
        params = lightgbm.base(shape) | {"learning_rate": RATE, "rounds": self.most_rounds}
        # More columns get more time, so that a trial compares the features and not the rounds that each could afford.
        seconds = self.seconds and round(self.seconds * shape.columns / shape_of(self.runner.dataset).columns, 3)
        return Candidate(name="probe", family="lightgbm", params=params, seconds=seconds, explain=True)


def gain_z(challenger: Outcome, holder: Outcome) -> float:
    """How many standard errors lower the challenger's loss is, row for row, or unit for unit if rows move together."""
    gains, units = holder.row_losses() - challenger.row_losses(), holder.dataset.folds.units
    if units is not None:
        codes = np.unique(units[holder.rows], return_inverse=True)[1]
        gains = np.bincount(codes, gains) if codes.max() >= ENOUGH_UNITS else gains
    return float(gains.mean() / (gains.std() + 1e-30) * np.sqrt(len(gains)))


def has_signal(probe: Outcome) -> bool:
    """Whether the probe clearly beats a constant. If not, its importances are noise, and so is any choice by them."""
    return gain_z(probe, probe.flat()) > 2.5
