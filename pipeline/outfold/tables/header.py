"""Finding the header among a file's first rows, and naming the columns by it."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from outfold.errors import OutfoldError
from outfold.tables import limits
from outfold.tables.names import counted, quoted

HEAD_ROWS = 50


def header_position(rows: Sequence[Sequence[str]], file: str, notes: list[str]) -> int:
    """A title fills at most half as many cells as the table's rows, or fewer than they with a gap below it."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise OutfoldError(f"{file} is empty; download it again.")
    # The median, so that one ragged row does not make the header look like a title.
    counts = sorted(count for count in filled if count)
    usual = counts[len(counts) // 2]
    if usual <= 2 and len(rows[0]) == 2 and filled[0] == 1 and not rows[0][0]:
        return 0  # a saved row index, which has no name, and one column
    position = next(
        index
        for index, (count, below) in enumerate(zip(filled, [*filled[1:], 1], strict=True))
        if count >= usual or (2 * count > usual and below and not rows[index][0].startswith("#"))
    )
    if titles := sum(map(bool, filled[:position])):
        notes.append(f"{file}: skipped {counted(titles, 'line')} above the header.")
    return position


def named(table: pl.DataFrame, header: Sequence[str], file: str) -> pl.DataFrame:
    """Without blank rows and blank margins. A first column without a name keeps "": it is a saved row index."""
    limits.check_width(file, table.width)
    columns: list[pl.Series] = []
    for column, cell in zip(table, header, strict=True):
        name = unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b")
        if name or not _blank(column).all():
            columns.append(column.alias(name or (f"column_{len(columns) + 1}" if columns else "")))
    for name, count in Counter(column.name for column in columns).items():
        if count > 1:
            raise OutfoldError(f"{file}: the header has {quoted(name)} {count} times; give each column its own name.")
    table = pl.DataFrame({column.name: column for column in columns})
    if (again := _rows_where(table, _like_header)).any():
        raise OutfoldError(f"{file}: row {again.arg_true()[0] + 1} repeats the header; remove it.")
    blank = _rows_where(table, _blank)
    return table.filter(~blank) if blank.any() else table


def _rows_where(table: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The rows in which every cell passes. The first column or two usually rule out all of them."""
    rows = pl.repeat(True, table.height, eager=True)
    for column in table:
        if not rows.any():
            break
        rows &= test(column)
    return rows


def _like_header(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String and not column.name.isdecimal():
        return column.eq_missing(column.name)
    return pl.repeat(False, len(column), eager=True)


def _blank(column: pl.Series) -> pl.Series:
    return (column == "").fill_null(True) if column.dtype == pl.String else column.is_null()
