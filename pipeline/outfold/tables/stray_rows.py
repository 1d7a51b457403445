"""Rows that a spreadsheet adds around the data: units below the header, and totals at the end."""

import math
import re

import polars as pl

from outfold.tables.cells import PROBE_ROWS, as_text, probe, without_missing
from outfold.tables.numbers import read_numbers

TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
MOST_COLUMNS = 20  # to look at, so that a wide table costs no more
LEAST_TERMS = 10  # fewer numbers could add up to the last by chance


def without_stray_rows(table: pl.DataFrame, file: str, notes: list[str]) -> pl.DataFrame:
    if table.height > 2 and _starts_with_units(table):
        notes.append(f"{file}: skipped 1 row of units below the header.")
        table = table[1:]
    if table.height > 2 and _ends_with_totals(table):
        notes.append(f"{file}: skipped 1 row of totals at the end.")
        table = table[:-1]
    return table


def _filled(table: pl.DataFrame, row: int) -> pl.DataFrame:
    """The `column`, `text` and `number` of each cell of a row that is not missing."""
    text = without_missing(pl.Series([None if cell is None else str(cell) for cell in table.row(row)], dtype=pl.String))
    cells = pl.DataFrame({"column": table.columns, "text": text, "number": read_numbers(text).under()})
    return cells.drop_nulls("text")


def _starts_with_units(table: pl.DataFrame) -> bool:
    """The first row has no number, and has words in two columns that otherwise hold numbers."""
    first = _filled(table, 0)
    if first["number"].count():
        return False
    columns = (table[name][1:PROBE_ROWS] for name in first["column"].head(MOST_COLUMNS))
    below = (without_missing(cells).drop_nulls() for cells in columns if cells.dtype == pl.String)
    return sum(len(cells) > 0 and not read_numbers(cells).under().has_nulls() for cells in below) >= 2


def _ends_with_totals(table: pl.DataFrame) -> bool:
    """The last row is numbers after a word such as Total, or one of its numbers is the sum of its column."""
    last = _filled(table, -1)
    words, numbers = last.filter(pl.col("number").is_null()), last.drop_nulls("number")
    if words.height > 1:
        return False
    if words.height and TOTAL.fullmatch(words["text"][0]):
        return not table[words["column"][0]][:-1].eq_missing(words["text"][0]).any()
    return any(_adds_up(table[name], total) for name, _, total in numbers.tail(MOST_COLUMNS).rows())


def _adds_up(column: pl.Series, total: float) -> bool:
    above = column[:-1]
    # A few rows rule out nearly every column, which spares reading all of it.
    if not 0 < as_text(probe(above)).cast(pl.Float64, strict=False).sum() <= total * 1.001:
        return False
    values = as_text(above).cast(pl.Float64, strict=False)
    terms = values.filter(values != 0)
    return len(terms) >= LEAST_TERMS and terms.gt(0).all() and math.isclose(terms.sum(), total, rel_tol=1e-9)
