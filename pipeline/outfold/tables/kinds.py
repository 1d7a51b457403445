"""What a typed column holds: numbers, dates, categories, free text or structured codes."""

from collections.abc import Mapping

import polars as pl

from outfold.config.data import DataConfig
from outfold.tables.cells import probe
from outfold.tables.columns import holds
from outfold.tables.names import column_named
from outfold.task import ColumnKind

SAMPLE_ROWS = 20_000
FEW_LEVELS = 30


def column_kinds(rows: pl.DataFrame, config: DataConfig, known: Mapping[str, ColumnKind]) -> dict[str, ColumnKind]:
    """Each column's kind, after the user's code: from `data.kinds`, else as `known` before, else inferred."""
    asked = {column_named(name, rows.columns, "data.kinds", "the table"): kind for name, kind in config.kinds.items()}
    return kinds_of(rows, {**known, **asked})


def kinds_of(rows: pl.DataFrame, known: Mapping[str, ColumnKind]) -> dict[str, ColumnKind]:
    return {
        column.name: kind if (kind := known.get(column.name)) and holds(column, kind) else _inferred(column)
        for column in rows
    }


def _inferred(column: pl.Series) -> ColumnKind:
    if column.dtype != pl.String:
        return "number" if column.dtype.is_numeric() else "date"
    sample = probe(column, SAMPLE_ROWS)
    levels = sample.unique(maintain_order=True)
    if len(levels) <= FEW_LEVELS:
        return "category"
    count, distinct, levels = len(levels), len(levels) / len(sample), probe(levels, 1000)
    # Scripts written without spaces count a word for every two characters.
    words = levels.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\S*\p{L}\S*").to_numpy()
    if words.mean() >= 2.7 and (distinct > 0.3 or count > 500):
        return "text"
    if distinct > 0.7 and (words == 2).mean() > 0.9:
        return "code"
    return "code" if _structured(levels) else "category"


def _structured(levels: pl.Series) -> bool:
    """Nearly all have digits or punctuation, and a fair share split into a few pieces; hashes do not count."""
    if levels.str.contains(r"^[0-9a-fA-F-]{8,}$").all() and levels.str.contains(r"\d[a-fA-F]").any():
        return False
    pieces = levels.str.count_matches(r"\p{L}+|\d+").to_numpy()
    marked = levels.str.contains(r"\d|\S[/_|:.@-]\S").to_numpy()
    return bool(marked.mean() > 0.9 and (pieces > 1).mean() > 0.1 and pieces.mean() <= 8)
