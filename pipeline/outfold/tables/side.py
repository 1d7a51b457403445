"""Side tables: joined by key, summarised where a key has many rows, and never seen from a row's future.

A table several hops away is linked through its parents to the keys of train and test, and summarised from there.
So time is always compared with the competition's own row, and no summary is a summary of summaries.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError, suggestion
from outfold.tables.columns import Typist
from outfold.tables.kinds import kinds_of
from outfold.tables.names import column_named, counted, listed, loose, quoted
from outfold.tables.reading import read_table
from outfold.tables.roles import ROW_INDEX
from outfold.tables.source import file_named
from outfold.tables.summaries import summarised


@dataclass(frozen=True, eq=False)
class _Linked:
    table: pl.DataFrame
    values: list[str]  # its columns that are not keys
    links: pl.DataFrame  # `key` and `time` (null without one) for each `row` of the table that a key leads to
    keys: pl.Series  # the `key` of each of the competition's rows
    until: pl.Series | None  # the time of each of the competition's rows


def read_side_table(raw: Path, name_or_file: str, config: DataConfig | None = None) -> pl.DataFrame:
    """Any table in data/raw, typed like train and test."""
    config = config or DataConfig()
    side = config.tables.get(name_or_file)
    path = file_named(raw, (side and side.file) or name_or_file, "data.tables")
    return Typist(config, path.name).typed(read_table(path, config.encoding))


def side_columns(
    rows: pl.DataFrame, raw: Path, config: DataConfig, targets: Sequence[str], notes: list[str]
) -> Iterator[pl.Series]:
    linked: dict[str, _Linked] = {}
    for name in sorted(config.tables, key=lambda name: _hops(name, config)):
        side = config.tables[name]
        link = linked[name] = _link(name, linked[side.parent] if side.parent else None, rows, raw, config, notes)
        answers = [column for column in link.values if loose(column) in map(loose, targets)]
        if answers:
            notes.append(f"Left out {listed(answers)} of the table {quoted(name)}: it would give away the target.")
        values = [link.table[column] for column in link.values if column not in answers]
        columns, found = summarised(values, link.links, link.keys, link.until, side.summaries)
        if not found:
            raise OutfoldError(
                f"params.yaml: data.tables.{name} matches no row of train or test; check its keys "
                f"({listed(side.keys)}){'' if link.until is None else ' and its time'}."
            )
        timing = "" if link.until is None else f", from rows earlier than {quoted(link.until.name)}"
        matched = f"{found:,} of {counted(rows.height, 'row')}"
        notes.append(f"Joined {counted(len(columns), 'column')} of {quoted(name)} to {matched}{timing}.")
        yield from (column.alias(f"{name}_{column.name}") for column in columns)


def _hops(name: str, config: DataConfig) -> int:
    path = [name]
    while parent := config.tables[path[-1]].parent:
        if parent in path or parent not in config.tables:
            remedy = "it leads in a circle." if parent in path else suggestion(parent, config.tables)
            raise OutfoldError(f"params.yaml: data.tables.{path[-1]}.parent is {quoted(parent)}; {remedy}")
        path.append(parent)
    return len(path)


def _link(
    name: str, parent: _Linked | None, rows: pl.DataFrame, raw: Path, config: DataConfig, notes: list[str]
) -> _Linked:
    side, setting = config.tables[name], f"data.tables.{name}"
    if not side.keys:
        raise OutfoldError(f"params.yaml: {setting}.keys is empty; list the columns to join on.")
    path = file_named(raw, side.file or name, f"{setting}.file")
    cells = read_table(path, config.encoding, notes)
    above = parent.table if parent else rows
    ours = [column_named(key, above.columns, f"{setting}.keys", side.parent or "train or test") for key in side.keys]
    theirs = [column_named(key, cells.columns, f"{setting}.keys", path.name) for key in side.keys.values()]
    # A key is typed as its partner is, so that 007 finds 007.
    left = pl.DataFrame({f"key{number}": above[key] for number, key in enumerate(ours)})
    typist = Typist(config, path.name, dict(zip(theirs, kinds_of(left, {}).values(), strict=True)))
    table = typist.typed(column for column in cells if column.name not in ROW_INDEX)
    notes += [f"{path.name}: {note}" for note in typist.notes()]
    right = pl.DataFrame({f"key{number}": table[key] for number, key in enumerate(theirs)})
    both = pl.concat([left, right], how="vertical_relaxed")
    complete = pl.all_horizontal(pl.all().is_not_null())
    codes = both.select(key=pl.when(complete).then(pl.struct(pl.all()).rank("dense"))).to_series()
    keys, links = codes[: left.height], codes[left.height :].to_frame().with_row_index("row").drop_nulls()

    values = [column for column in table.columns if column not in theirs]
    time = side.time and column_named(side.time, table.columns, f"{setting}.time", path.name)
    dates = [column for column in values if table[column].dtype == pl.Datetime]
    timed = side.until or config.time or pl.Datetime in rows.dtypes
    if time is None and dates and timed and links["key"].is_duplicated().any():
        time = _only(dates, f"{setting}.time", f"{path.name} has many rows a key, some perhaps from the future")
    until = parent.until if parent else None
    if time and (until is None or side.until):
        until = _until(rows, side.until or config.time, setting)
    links = links.with_columns(time=None)
    if time and until is not None:
        if table[time].dtype == pl.String or table[time].dtype.is_numeric() != until.dtype.is_numeric():
            raise OutfoldError(
                f"params.yaml: {setting}.time is {quoted(time)}, which cannot be compared with {quoted(until.name)}; "
                "both must hold dates, or both numbers."
            )
        links = links.with_columns(time=table[time].gather(links["row"])).drop_nulls()
        values = [column for column in values if column != time]
    if parent:
        links, keys = _through(parent, keys, links), parent.keys
    return _Linked(table, values, links, keys, until)


def _through(parent: _Linked, keys: pl.Series, links: pl.DataFrame) -> pl.DataFrame:
    """Links from the competition's keys rather than the parent's. A row is known once it and its parent are."""
    above = parent.links.select("key", parent_time="time", via=keys.gather(parent.links["row"]))
    joined = above.join(links.rename({"key": "via"}), on="via")
    return joined.select("row", "key", time=pl.max_horizontal("time", "parent_time"))


def _until(rows: pl.DataFrame, name: str | None, setting: str) -> pl.Series:
    if name:
        return rows[column_named(name, rows.columns, f"{setting}.until (or data.time)", "train or test")]
    dates = [column.name for column in rows if column.dtype == pl.Datetime]
    return rows[_only(dates, f"{setting}.until", "a table with a time needs the time of each row of train and test")]


def _only(dates: list[str], setting: str, reason: str) -> str:
    if len(dates) != 1:
        raise OutfoldError(f"params.yaml: {reason}; set {setting} to {f'one of {listed(dates)}' if dates else 'it'}.")
    return dates[0]
