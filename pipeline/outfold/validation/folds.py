"""Folds, and a sealed holdout, that stand to their training rows as test does to train."""

import logging

import numpy as np
import polars as pl

from outfold.config.validation import ValidationConfig
from outfold.errors import OutfoldError
from outfold.task import ColumnKind, Folds, Truth
from outfold.validation.entities import FEWEST_GROUPS
from outfold.validation.layout import find_layout
from outfold.validation.schemes import SCHEMES, Request, set_aside, units_of

log = logging.getLogger(__name__)


def request_for(
    rows: pl.DataFrame,
    kinds: dict[str, ColumnKind],
    truth: Truth,
    config: ValidationConfig,
    *,
    seed: int,
    id_column: str | None,
    group: str | None,
    time: str | None,
) -> Request:
    """`rows` holds the training rows of `truth`, then the test rows."""
    layout = find_layout(rows, kinds, len(truth.y), config, id_column=id_column, group=group, time=time)
    return Request(rows=rows, truth=truth, config=config, layout=layout, random=np.random.default_rng(seed))


def make_folds(request: Request) -> Folds:
    config = request.config
    folds = SCHEMES["holdout" if config.scheme == "holdout" else request.layout.scheme](request)
    _refuse_unusable(folds, request.truth, config)
    if folds.repeats < config.repeats:
        log.warning("validation.repeats is %d, but these folds can be drawn in one way only.", config.repeats)
    return folds


def seal_rows(request: Request) -> np.ndarray:
    """Ascending positions of the training rows to hide from everything but the final audit."""
    config, layout = request.config, request.layout
    sealed = set_aside(request, units_of(request), config.sealed)
    if sealed.sum() < 2:
        raise OutfoldError(
            f"params.yaml: validation.sealed is {config.sealed:g}, which seals {sealed.sum()} of {len(sealed):,} rows, "
            "too few to score; raise it, or set it to 0."
        )
    if layout.units is not None and (left := len(np.unique(layout.units[~sealed]))) < FEWEST_GROUPS:
        raise OutfoldError(
            f"params.yaml: validation.sealed is {config.sealed:g}, which leaves {left} groups of {layout.key} "
            f"for folds that need {FEWEST_GROUPS}; lower it, or set it to 0."
        )
    return np.flatnonzero(sealed).astype(np.int32)


def fold_numbers(folds: Folds, n: int) -> np.ndarray:
    """For each of `n` training rows and each repeat, the fold that validates it, or -1."""
    numbers = np.full((n, folds.repeats), -1, dtype=np.int32)
    for position, split in enumerate(folds.splits):
        repeat, number = divmod(position, len(folds.splits) // folds.repeats)
        numbers[split.valid, repeat] = number
    return numbers


def _refuse_unusable(folds: Folds, truth: Truth, config: ValidationConfig) -> None:
    for number, split in enumerate(folds.splits, start=1):
        if len(split.fit) == 0 or len(split.valid) == 0:
            cause = f"has no rows to {'train on' if len(split.valid) else 'validate'}"
        elif (truth.y[split.fit] == truth.y[split.fit[0]]).all():
            cause = f'would train on a single value of "{truth.task.targets[0]}"'
        else:
            continue
        raise OutfoldError(
            f'params.yaml: validation.scheme is "{config.scheme}", and fold {number} {cause}; '
            f"add rows, or change the settings under validation. {folds.explanation}"
        )
