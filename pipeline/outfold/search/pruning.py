"""Columns that might be better left out. Each list is only a suggestion, until cv agrees."""

from dataclasses import replace

import numpy as np

from outfold.config.features import DEFAULT_SET
from outfold.digests import digest
from outfold.execution.dataset import Dataset
from outfold.execution.outcome import Outcome
from outfold.recipe.workbench import Workbench
from outfold.sampling import some_rows
from outfold.validation import drift

DRIFTING_AUC = 0.9
TWIN_CORRELATION = 0.999
SHADOW = "\0shadow "


def drifting(bench: Workbench) -> list[str]:
    """Those that almost tell train from test, whether time or something else moved them."""
    kinds = {name: bench.kinds[name] for name in bench.visible("number", "category")}
    if not kinds or bench.train_rows == len(bench.frame):
        return []
    rows = bench.frame.select(list(kinds))
    return [found.column for found in drift(rows, kinds, bench.train_rows) if found.auc > DRIFTING_AUC]


def with_shadows(dataset: Dataset) -> Dataset:
    """Each column beside a shuffled copy, whose importance is what that column would get by chance."""
    table = dataset.tables[DEFAULT_SET]
    shuffled = table.values[np.random.default_rng(dataset.seed).permutation(len(table.values))]
    shadows = tuple(replace(column, name=SHADOW + column.name) for column in table.columns)
    table = replace(table, values=np.hstack([table.values, shuffled]), columns=table.columns + shadows)
    return replace(dataset, tables={DEFAULT_SET: table}, keys={DEFAULT_SET: digest(dataset.keys[DEFAULT_SET], SHADOW)})


def weak(shadowed: Outcome) -> list[str]:
    importance = shadowed.importance
    return [name for name, share in importance.items() if 0 < importance.get(SHADOW + name, 0) >= share]


def correlated(probe: Outcome) -> list[str]:
    """Those that nearly repeat a more important number."""
    table, importance = probe.dataset.tables[DEFAULT_SET], probe.importance
    numbers = [position for position, column in enumerate(table.columns) if not column.levels]
    numbers = sorted(numbers, key=lambda position: -importance.get(table.columns[position].name, 0))[:300]
    if len(numbers) < 2:
        return []
    sample = np.nan_to_num(table.values[some_rows(len(table.values), 3000)][:, numbers].astype(np.float64))
    with np.errstate(all="ignore"):
        close = np.tril(np.abs(np.corrcoef(sample.T)) > TWIN_CORRELATION, -1)
    return [table.columns[numbers[row]].name for row in np.flatnonzero(close.any(axis=1))]
