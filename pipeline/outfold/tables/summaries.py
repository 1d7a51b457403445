"""Summaries of a side table's rows for each key, as they stood at each row's time.

Running totals down the sorted table give every point in time at once, and add floats in one fixed order.
"""

from collections.abc import Collection, Iterator

import polars as pl

from outfold.config.data import Summary

VALUE = pl.col("value")
# Running functions give null on a gap, where the summary should stand as it did in the row before.
RUNNING = {
    "last": VALUE,
    "mean": VALUE.cast(pl.Float64).cum_sum().forward_fill() / VALUE.cum_count(),
    "sum": VALUE.cast(pl.Float64).cum_sum().forward_fill(),
    "min": VALUE.cum_min().forward_fill(),
    "max": VALUE.cum_max().forward_fill(),
    "count": (VALUE.is_first_distinct() & VALUE.is_not_null()).cum_sum(),
}
COMMONEST = VALUE.drop_nulls().mode().sort().first()


def summarised(
    values: list[pl.Series],
    links: pl.DataFrame,
    keys: pl.Series,
    until: pl.Series | None,
    summaries: Collection[Summary],
) -> tuple[list[pl.Series], int]:
    """Columns with a value for each of `keys`, and how many of those found a row."""
    links = links.sort("key", "time", "row").with_row_index("position")
    latest = _latest(links, keys, until)
    if until is None and links["key"].is_unique().all():
        return [column.gather(links["row"].gather(latest)) for column in values], latest.count()
    columns = []
    if "count" in summaries:
        counts = links.select(count=pl.col("row").cum_count().over("key")).to_series()
        columns.append(counts.gather(latest).fill_null(0))
    if until is not None and "last" in summaries:
        columns.append((until - links["time"].gather(latest)).alias("age"))
    for column in values:
        ordered = pl.DataFrame({"key": links["key"], "value": column.gather(links["row"])})
        for name, running in _wanted(column, summaries, timed=until is not None):
            summary = ordered.select(running.over("key")).to_series()
            columns.append(summary.gather(latest).alias(f"{column.name}_{name}"))
    return columns, latest.count()


def _latest(links: pl.DataFrame, keys: pl.Series, until: pl.Series | None) -> pl.Series:
    """For each key, the position of its last link, or of the last that is strictly earlier than `until`."""
    wanted = pl.DataFrame({"key": keys})
    if until is None:
        last = links.filter(pl.col("key").is_last_distinct())
        return wanted.join(last, on="key", how="left", maintain_order="left")["position"]
    common = pl.Float64() if until.dtype.is_numeric() and until.dtype != links["time"].dtype else until.dtype
    wanted = wanted.with_columns(time=until.cast(common)).with_row_index("order").sort("time")
    links = links.with_columns(pl.col("time").cast(common))
    found = wanted.join_asof(links, on="time", by="key", allow_exact_matches=False, check_sortedness=False)
    return found.sort("order")["position"]


def _wanted(column: pl.Series, summaries: Collection[Summary], timed: bool) -> Iterator[tuple[str, pl.Expr]]:
    if column.dtype == pl.String:
        fitting = ["count"]
        if not timed:
            yield "commonest", COMMONEST
    else:
        fitting = ["mean", "sum", "min", "max"] if column.dtype.is_numeric() else ["min", "max"]
    # Without a time, no row is the last.
    for name in ["last", *fitting] if timed else fitting:
        if name in summaries:
            yield name, RUNNING[name]
