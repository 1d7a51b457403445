"""The features as models other than trees need them: without gaps, on one scale, with outliers drawn in."""

from dataclasses import dataclass

import numpy as np

from outfold.recipe.fold import FoldData
from outfold.recipe.table import MOST_ONE_HOT_LEVELS
from outfold.sampling import some_rows

SAMPLE_ROWS = 10_000
SKEWED = 1.0
SOFT_CAP = 5.0


@dataclass(frozen=True, eq=False)
class Scaled:
    """A dense float32 matrix; `source` is the column of `data.x` that each of its columns comes from."""

    x: np.ndarray
    source: np.ndarray
    continuous: np.ndarray  # which columns hold more than a flag


def scaled(data: FoldData) -> Scaled:
    """Numbers standardised, flags for their gaps, and categories of few levels one-hot.

    Left out are other categories, and numbers that run away: these models would extrapolate them without bound.
    """
    sample = data.x[some_rows(data.fit_rows, SAMPLE_ROWS)]
    made: list[tuple[np.ndarray, int, bool]] = []
    for position, column in enumerate(data.columns):
        values, seen = np.ascontiguousarray(data.x[:, position]), sample[:, position]
        if column.levels > MOST_ONE_HOT_LEVELS or column.runs_away:
            continue
        if column.levels:
            levels, counts = np.unique(seen, return_counts=True)
            shown = levels[1:] if len(levels) <= 2 else levels[counts > 2]
            made += [(_flag(values == level), position, False) for level in shown]
            continue
        known = seen[~np.isnan(seen)].astype(np.float64)
        if 2 < len(seen) - len(known) < len(seen):
            made.append((_flag(np.isnan(values)), position, False))
        if len(known) and known.min() < known.max():
            is_flag = bool(np.all((known == known.min()) | (known == known.max())))
            is_share = column.supervised and data.head.is_classification and known.min() >= 0 and known.max() <= 1
            numbers = _standardised(values, known, is_flag=is_flag, is_share=is_share)
            made.append((numbers, position, not is_flag))
    columns, source, continuous = zip(*made or [(np.zeros(len(data.x), np.float32), 0, False)], strict=True)
    return Scaled(np.ascontiguousarray(np.array(columns, np.float32).T), np.array(source), np.array(continuous))


def _flag(holds: np.ndarray) -> np.ndarray:
    return holds.astype(np.float32) - np.float32(holds[some_rows(len(holds), SAMPLE_ROWS)].mean())


def _standardised(values: np.ndarray, known: np.ndarray, *, is_flag: bool, is_share: bool) -> np.ndarray:
    both = [values.astype(np.float64), known]
    if is_share:
        both = [np.log((v.clip(0, 1) + 0.003) / (1.003 - v.clip(0, 1))) for v in both]
    elif not is_flag and np.mean(((known - known.mean()) / known.std()) ** 3) > SKEWED:
        low = known.min()
        unit = np.median(known[known > low] - low) / 2
        both = [np.sign(v - low) * np.log1p(np.abs(v - low) / unit) for v in both]
    centre, spread = both[1].mean(), np.ptp(both[1]) if is_flag else both[1].std()
    z = np.nan_to_num((both[0] - centre) / max(spread, 1e-30), copy=False).clip(-1e6, 1e6).astype(np.float32)
    return z / np.sqrt(1 + (z / SOFT_CAP) ** 2)


def by_relevance(data: FoldData) -> np.ndarray:
    """`scaled`, with each column stretched by its use to a few trees, so that distances follow what matters."""
    import lightgbm

    view, head = data.view(scaled), data.head
    rows = some_rows(data.fit_rows, 5_000)
    settings = {
        "objective": head.objective if head.is_classification else "l2",
        "num_class": head.outputs,
        "num_leaves": 12,
        "learning_rate": 0.15,
        "min_data_in_leaf": 10,
        "feature_fraction": 0.3,
        "max_bin": 31,
        "extra_trees": True,
        "num_threads": 1,
        "force_col_wise": True,
        "feature_pre_filter": False,
        "verbosity": -1,
    }
    trees = lightgbm.train(settings, lightgbm.Dataset(view.x[rows], head.y[rows]), max(10, 60 // head.outputs))
    stretch = (trees.feature_importance("gain") + 1e-12) ** 0.3
    x = view.x * stretch.astype(np.float32)
    return x / np.float32(np.sqrt(x[rows].var(axis=0).sum()) + 1e-30)
