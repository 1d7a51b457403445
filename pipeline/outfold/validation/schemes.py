"""The ways of making folds. A new one is a function here, a line in `SCHEMES` and a name in `Scheme`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold.config.validation import ValidationConfig
from outfold.errors import OutfoldError
from outfold.task import Folds, Split, Truth
from outfold.validation import dealing
from outfold.validation.columns import as_levels, strata
from outfold.validation.future import forward_windows, known, steps_from_last
from outfold.validation.layout import Layout
from outfold.validation.stretches import time_blocks

FOLDS_UNDER_ROWS = {3_000: 8, 30_000: 5, 1_000_000: 4}
MANY_TARGETS = 12  # each is a fit of its own on each fold
MOST_WINDOWS = 4
MOST_FOLDS = 2_000
STRATIFIED_BY = {"regression": "quantile of the target", "multilabel": "combination of labels"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Request:
    rows: pl.DataFrame
    truth: Truth
    config: ValidationConfig
    layout: Layout
    random: np.random.Generator

    @property
    def size(self) -> int:
        return len(self.truth.y)

    @property
    def usual_count(self) -> int:
        if len(self.truth.task.targets) > MANY_TARGETS:
            return 3
        return next((count for rows, count in FOLDS_UNDER_ROWS.items() if self.size < rows), 3)

    def count(self, available: int, what: str) -> int:
        """The number of folds, given how many rows or groups there are to deal."""
        if available < 2:
            raise OutfoldError(f"Folds need at least 2 {what}, and train has {available}; add data or choose others.")
        if self.config.folds and self.config.folds > available:
            raise OutfoldError(
                f"params.yaml: validation.folds is {self.config.folds}, but train has only {available} {what}; "
                f"set it to {available} or less."
            )
        return self.config.folds or min(self.usual_count, available)

    def folds(
        self,
        words: str,
        draw: Callable[[], list[Split]],
        *,
        repeats: int = 1,
        units: np.ndarray | None = None,
        forward: bool = False,
    ) -> Folds:
        return Folds(
            scheme="holdout" if self.config.scheme == "holdout" else self.layout.scheme,
            explanation=f"{words}{f', drawn {repeats} times' if repeats > 1 else ''}: {self.layout.reason}.",
            splits=tuple(split for _ in range(repeats) for split in draw()),
            repeats=repeats,
            units=None if units is None else units.astype(np.int32),
            forward=forward,
        )


def shuffled(request: Request) -> Folds:
    scheme, repeats = request.layout.scheme, request.config.repeats
    count = request.count(request.size, "rows")
    if scheme == "kfold":
        by, words = np.zeros(request.size, dtype=np.int64), "of shuffled rows"
    else:
        by, words = strata(request.truth), f"stratified by {STRATIFIED_BY.get(request.truth.task.kind, 'class')}"
    return request.folds(
        f"{count} folds {words}",
        lambda: dealing.splits_of(dealing.deal_rows(by, count, request.random)),
        repeats=3 if scheme == "repeated" and repeats == 1 else repeats,
    )


def grouped(request: Request) -> Folds:
    units, key = request.layout.units, request.layout.key
    assert units is not None
    groups = int(units.max()) + 1
    count = request.count(groups, f"groups in {key}")
    by = np.zeros(request.size, dtype=np.int64) if request.layout.scheme == "grouped" else strata(request.truth)
    return request.folds(
        f"{count} folds grouped by {key} ({groups:,} groups)",
        lambda: dealing.splits_of(dealing.deal_groups(units, by, count, request.random)),
        repeats=request.config.repeats if groups > count else 1,
        units=units,
    )


def blocked(request: Request) -> Folds:
    line = request.layout.line
    assert line is not None
    count = request.count(len(np.unique(known(line.train))), f'different times in "{line.name}"')
    blocks, length = time_blocks(line, count)
    return request.folds(
        f'{count} folds grouped by blocks of about {line.words(length)} of "{line.name}"',
        lambda: dealing.splits_of(dealing.deal_blocks(blocks, count, request.random)),
        repeats=request.config.repeats if blocks.max() >= count else 1,
        units=blocks,
    )


def forward(request: Request) -> Folds:
    line, config = request.layout.line, request.config
    assert line is not None
    most = min(request.usual_count, MOST_WINDOWS)
    splits, blocks, words = forward_windows(line, folds=config.folds, most=most, gap=config.gap)
    return request.folds(f'Forward in "{line.name}", {words}', lambda: splits, units=blocks, forward=True)


def last_row(request: Request) -> Folds:
    """With several folds, each validates one step further back. An entity's first row is always trained on."""
    layout, count = request.layout, request.config.folds or 1
    steps = _steps_back(request)
    if steps.max() < count - 1:
        raise OutfoldError(
            f"No group of {layout.key} has {count + 1} successive rows, which {count} fold(s) of last_row need; "
            "lower validation.folds, or choose another data.group or validation.scheme."
        )
    splits = [dealing.split_of((steps > back) | (steps < 0), steps == back) for back in reversed(range(count))]
    order = f'by "{layout.line.name}"' if layout.line else "in the file"
    words = f"The last {f'{count} rows' if count > 1 else 'row'} {order} of each {layout.key}"
    return request.folds(words, lambda: splits, units=layout.units, forward=True)


def _steps_back(request: Request) -> np.ndarray:
    """How far each row is from its entity's last, and -1 for the entity's first."""
    units, line = request.layout.units, request.layout.line
    assert units is not None
    times = line.train if line else np.arange(request.size, dtype=np.float64)
    steps = steps_from_last(units, times)
    furthest = np.zeros(units.max() + 1, dtype=steps.dtype)
    np.maximum.at(furthest, units, steps)
    return np.where(steps == furthest[units], -1, steps)


def leave_one_out(request: Request) -> Folds:
    if request.size > MOST_FOLDS:
        raise OutfoldError(
            f'params.yaml: validation.scheme is "leave_one_out", which would fit each model {request.size:,} times; '
            f"above {MOST_FOLDS:,} rows, choose repeated."
        )
    return request.folds(f"{request.size:,} folds of one row", lambda: dealing.splits_of(np.arange(request.size)))


def own_column(request: Request) -> Folds:
    name = str(request.config.column)
    labels = request.rows[name][: request.size]
    fold = as_levels(labels.set(labels.cast(pl.String).is_in(["-1", "-1.0"]).fill_null(False), None))
    count = int(fold.max()) + 1
    if not 1 <= count <= MOST_FOLDS or (fold == 0).all():
        raise OutfoldError(
            f'params.yaml: validation.column is "{name}", which has {count:,} different fold labels in train; '
            f"give it 2 to {MOST_FOLDS:,}, or one label and -1 for the rows to train on."
        )
    words = f"{count} fold{'s' * (count > 1)} from {request.layout.key}"
    return request.folds(words, lambda: dealing.splits_of(fold), units=request.layout.units)


def holdout(request: Request) -> Folds:
    share, layout = request.config.holdout, request.layout
    ahead = layout.scheme in ("forward", "last_row")
    units = units_of(request)

    def draw() -> list[Split]:
        valid = set_aside(request, units, share)
        fit = ~valid
        if layout.scheme == "forward" and layout.line and request.config.gap and valid.any():
            fit &= ~(layout.line.train >= layout.line.train[valid].min() - request.config.gap)
        return [dealing.split_of(fit, valid)]

    which = "the latest rows" if ahead else "stratified" if units is None else f"grouped by {layout.key or 'time'}"
    repeats = 1 if ahead else request.config.repeats
    return request.folds(f"A holdout of {share:.0%}, {which}", draw, repeats=repeats, units=units, forward=ahead)


def units_of(request: Request) -> np.ndarray | None:
    """What moves together when a single share of the rows is set aside."""
    layout = request.layout
    if layout.scheme in ("forward", "time_blocks") and layout.line:
        return time_blocks(layout.line, 12)[0]
    return layout.units


def set_aside(request: Request, units: np.ndarray | None, share: float) -> np.ndarray:
    """A mask of about that share of the rows, which stand to the others as test does to train."""
    layout = request.layout
    if layout.scheme == "forward" and layout.line:
        times = known(layout.line.train)
        cut = np.quantile(times, 1 - share, method="lower")
        return layout.line.train > cut if cut < times.max() else layout.line.train == cut
    if layout.scheme == "last_row":
        steps = _steps_back(request)
        taken = np.bincount(steps[steps >= 0], minlength=1).cumsum()
        return (steps >= 0) & (steps <= np.abs(taken - share * request.size).argmin())
    if units is None:
        return dealing.draw_rows(strata(request.truth), share, request.random)
    return dealing.draw_units(units, share, request.random)


SCHEMES: dict[str, Callable[[Request], Folds]] = {
    "kfold": shuffled,
    "stratified": shuffled,
    "repeated": shuffled,
    "grouped": grouped,
    "stratified_grouped": grouped,
    "time_blocks": blocked,
    "forward": forward,
    "last_row": last_row,
    "holdout": holdout,
    "leave_one_out": leave_one_out,
    "column": own_column,
}
