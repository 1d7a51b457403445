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

RATE = 0.15
MOST_FOLDS = 8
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
        has_text=table.text is not None,
    )
    return replace(shape, **measured)  # type: ignore[arg-type]


class Probe:
    def __init__(self, runner: Runner, seconds: float | None, most_rounds: int) -> None:
        """`seconds` is what each fit may take."""
        self.runner, self.seconds, self.most_rounds = runner, seconds, most_rounds
        count = len(runner.dataset.folds.splits)
        # The latest folds, since forward in time they have the most rows. Leave-one-out needs all of its.
        few = count > MOST_FOLDS and len(runner.dataset.folds.splits[0].valid) > 20
        self.folds = range(count - MOST_FOLDS if few else 0, count)
        self.leaves = 0

    def first(self) -> Outcome:
        """Small and large trees are tried; the better size sets every later model's depth."""
        dataset = self.runner.dataset
        small = dataset.train_rows < SMALL_TABLE
        sizes = (4, 20) if small else (8, 64) if dataset.train_rows < 500_000 else (16, 128)
        folds = self.folds if small else self.folds[-math.ceil(5_000 / len(dataset.folds.splits[-1].valid)) :]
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
        params = lightgbm.base(shape_of(dataset, leaves=leaves)) | {"learning_rate": RATE, "rounds": self.most_rounds}
        return Candidate(name="probe", family="lightgbm", params=params, seconds=self.seconds, explain=True)


def gain_z(challenger: Outcome, holder: Outcome) -> float:
    """How many standard errors lower the challenger's loss is, row for row."""
    gains = holder.row_losses() - challenger.row_losses()
    return float(gains.mean() / (gains.std() + 1e-30) * np.sqrt(len(gains)))


def has_signal(probe: Outcome) -> bool:
    """Whether the probe clearly beats a constant. If not, its importances are noise, and so is any choice by them."""
    dataset = probe.dataset
    flat = tuple(
        replace(outcome, oof=outcome.oof * 0 + head.constant(dataset.weights))
        for head, outcome in zip(dataset.heads.each, probe.heads, strict=True)
    )
    return gain_z(probe, replace(probe, heads=flat)) > 2.5
