"""Which columns tell train from test: each alone, and together (adversarial validation)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold.task import ColumnKind
from outfold.validation.columns import as_bins, sample

BINS = 32
DRIFT_ROWS = 10_000  # of train, and as many of test
ADVERSARY_ROWS = 4_000
ADVERSARY_COLUMNS = 40


@dataclass(frozen=True, kw_only=True)
class ColumnDrift:
    """`auc` is 0.5 where train and test are alike, and 1 where the column separates them."""

    column: str
    auc: float


@dataclass(frozen=True, kw_only=True)
class Adversary:
    """`columns` maps those that matter to their share of the model's gain; it is empty if `auc` is within chance."""

    auc: float
    columns: dict[str, float]


def drift(rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int) -> list[ColumnDrift]:
    """Every column of `kinds`, the most drifting first."""
    bins, is_test = _binned_sample(rows, kinds, train_rows, DRIFT_ROWS, np.random.default_rng(0))
    found = [ColumnDrift(column=name, auc=_auc_alone(codes, is_test)) for name, codes in bins.items()]
    return sorted(found, key=lambda column: -column.auc)


def adversarial(rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, seed: int) -> Adversary:
    """A small LightGBM learns to tell test from train on half of a sample, and is scored on the other half."""
    import lightgbm

    bins, is_test = _binned_sample(rows, kinds, train_rows, ADVERSARY_ROWS, np.random.default_rng(seed))
    fit, valid = slice(0, None, 2), slice(1, None, 2)
    varying = [name for name, codes in bins.items() if len(np.unique(codes[fit])) > 1]
    smaller_side = int(min(is_test[valid].sum(), (~is_test[valid]).sum()))
    if not varying or smaller_side < 2:
        return Adversary(auc=0.5, columns={})
    # Columns are chosen on the fitted half alone, or the best of many would flatter the AUC.
    names = sorted(varying, key=lambda name: -_auc_alone(bins[name][fit], is_test[fit]))[:ADVERSARY_COLUMNS]
    table = np.column_stack([bins[name] for name in names]).astype(np.float32)
    levels = [k for k, name in enumerate(names) if kinds[name] in ("category", "code")]
    settings = {
        "objective": "binary",
        "num_leaves": 8,
        "learning_rate": 0.2,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "seed": seed,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(table[fit], is_test[fit].astype(np.float32), categorical_feature=levels)
    model = lightgbm.train(settings, data, num_boost_round=40)
    auc = _auc(np.asarray(model.predict(table[valid], num_threads=1)), is_test[valid])
    if auc < 0.5 + 3 * np.sqrt(1 / (6 * smaller_side)):  # three standard errors of a chance AUC, at most
        return Adversary(auc=auc, columns={})
    gains = model.feature_importance("gain") / model.feature_importance("gain").sum()
    order = np.argsort(-gains, kind="stable")
    return Adversary(auc=auc, columns={names[k]: float(gains[k]) for k in order if gains[k] >= 0.2 * gains.max()})


def _binned_sample(
    rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, most: int, random: np.random.Generator
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Shuffled rows of train, then of test, as codes; and which are test's. Texts stand in by their length."""
    positions = np.arange(len(rows))
    taken = np.concatenate([sample(part, most, random) for part in (positions[:train_rows], positions[train_rows:])])
    columns = (column for column in rows[taken] if column.name in kinds)
    bins = {
        column.name: as_bins(column.str.len_chars() if kinds[column.name] == "text" else column, BINS)
        for column in columns
    }
    return bins, taken >= train_rows


def _auc_alone(codes: np.ndarray, is_test: np.ndarray) -> float:
    """Each half of the rows is ranked by the share of test that its codes have in the other half."""
    width = codes.max() + 1
    cell = (np.arange(len(codes)) % 2 * 2 + is_test) * width + codes
    halves = np.bincount(cell, minlength=4 * width).reshape(2, 2, width)
    shares = [(test + is_test.mean()) / (train + test + 1) for train, test in halves]
    return (_auc_of_counts(shares[0], *halves[1]) + _auc_of_counts(shares[1], *halves[0])) / 2


def _auc(scores: np.ndarray, is_test: np.ndarray) -> float:
    return _auc_of_counts(scores, ~is_test, is_test)


def _auc_of_counts(scores: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """`train` and `test` count the rows that have each score."""
    rank = np.unique(scores, return_inverse=True)[1]
    train, test = np.bincount(rank, train), np.bincount(rank, test)
    pairs = train.sum() * test.sum()
    return float((test * (train.cumsum() - train / 2)).sum() / pairs) if pairs else 0.5
