"""Side tables: joined by key, summarised where a key has many rows, and never seen from a row's future."""

from pathlib import Path

import polars as pl

from outfold.config.data import DataConfig
from outfold.tables.columns import Typist
from outfold.tables.reading import read_table
from outfold.tables.source import file_named


def read_side_table(raw: Path, name_or_file: str, config: DataConfig | None = None) -> pl.DataFrame:
    """Any table in data/raw, typed like train and test."""
    config = config or DataConfig()
    path = file_named(raw, name_or_file, "data.tables")
    return Typist(config, path.name).typed(read_table(path, config.encoding))
