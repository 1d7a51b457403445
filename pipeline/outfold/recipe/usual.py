"""The steps that help for each kind of column without any search."""

import numpy as np
import polars as pl

from outfold.config.features import Step
from outfold.recipe.workbench import Workbench

MANY_LEVELS = 12
# A column whose levels seldom repeat names rows rather than describing them.
ID_LIKE = 0.95
LONG_TEXT_WORDS = 6
MOST_ROWS_FOR_SVD = 300_000


def with_usual_steps(bench: Workbench, id_column: str | None) -> Workbench:
    numbers = [name for name in bench.visible("number") if name != id_column]
    dates, codes, texts = (bench.visible(kind) for kind in ("date", "code", "text"))
    frame, steps = bench.frame, []
    if dates:
        steps += [Step(step="date_parts", columns=dates), Step(step="cycles", columns=dates)]
    short = [
        name
        for name in texts
        if np.mean(frame[name].head(2000).str.count_matches(" ").fill_null(0).to_numpy()) < LONG_TEXT_WORDS
    ]
    if codes or short:
        steps.append(Step(step="split_code", columns=codes + short))
    if texts:
        steps.append(Step(step="string_stats", columns=texts))
    if (long := [name for name in texts if name not in short]) and len(frame) <= MOST_ROWS_FOR_SVD:
        steps.append(Step(step="tfidf_svd", columns=long, n_components=24))
    if len(gappy := [name for name in bench.visible("number", "category", "code") if frame[name].has_nulls()]) > 2:
        steps.append(Step(step="missing_count", columns=gappy))
    if len(sparse := [name for name in numbers if _is_mostly_zero(frame[name])]) > 3:
        steps.append(Step(step="row_stats", columns=sparse, statistics=["sum", "max", "nonzeros"]))
    before = set(bench.kinds)
    bench = bench.applying(steps).hiding(dates)

    # The numbered piece of a code often names a household or a batch, whose size tells something.
    pieces = [name for name in bench.visible("number") if name not in before and name.startswith("piece")]
    keys = [name for name in bench.visible("category", "code") if _repeats_in_many_levels(bench, name)]
    counted = keys + [name for name in pieces if _repeats_in_many_levels(bench, name)]
    steps = [Step(step="count", columns=counted)] if counted else []
    return bench.applying(steps + ([Step(step="target_mean", columns=keys)] if keys else []))


def without_useless(bench: Workbench, id_column: str | None) -> Workbench:
    """Hide constant, duplicate and id-like columns."""
    train, useless = bench.frame.head(bench.train_rows), [id_column] if id_column in bench.kinds else []
    seen: dict[tuple[object, ...], list[pl.Series]] = {}
    for name in bench.visible("number", "date", "category", "code", "text"):
        column = train[name]
        head = column.head(50)
        twins = seen.setdefault(tuple(head.to_list()), [])
        constant = head.n_unique() == 1 and column.n_unique() == 1
        if constant or _is_id_like(column, bench.kinds[name]):
            column = bench.unsampled(column)
            if column.n_unique() == 1 or _is_id_like(column, bench.kinds[name]):
                useless.append(name)
        elif any(bench.frame[name].equals(twin) for twin in twins):
            useless.append(name)
        elif name != id_column:
            twins.append(bench.frame[name])
    return bench.hiding(name for name in useless if name)


def _is_mostly_zero(column: pl.Series) -> bool:
    values = column.head(20_000).drop_nulls().to_numpy()
    return len(values) > 0 and values.min() == 0 and np.mean(values == 0) > 0.5


def _repeats_in_many_levels(bench: Workbench, name: str) -> bool:
    column = bench.frame[name]
    column = bench.unsampled(column) if _is_id_like(column, bench.kinds[name]) else column
    return MANY_LEVELS < column.n_unique() < ID_LIKE * column.count()


def _is_id_like(column: pl.Series, kind: str) -> bool:
    if kind in ("category", "code"):
        return column.count() > 20 and column.n_unique() >= ID_LIKE * column.count()
    # A running number: the file's order, which may follow the target in train and cannot in test.
    is_count = column.dtype.is_integer() and len(column) > 20 and not column.has_nulls()
    return is_count and bool((column.head(1000).diff().drop_nulls() == 1).all()) and column.is_sorted()
