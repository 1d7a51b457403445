"""The `data` section: which files and columns are what, where the files alone do not say."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from outfold.config.section import Section
from outfold.task import ColumnKind


def _listed(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str | int) else value


def _paired(value: Any) -> Any:
    names = _listed(value)
    return {name: name for name in names} if isinstance(names, list) else names


def _spelled(value: Any) -> Any:
    """YAML reads the label `True` as a boolean."""
    return str(value) if isinstance(value, bool) else value


Summary = Literal["count", "last", "mean", "sum", "min", "max"]
Names = Annotated[list[str], BeforeValidator(_listed)]


class SideTable(Section):
    file: str | None = None
    """Its file in data/raw; null for the file named like the table."""
    keys: Annotated[dict[str, str], BeforeValidator(_paired)] = Field(default_factory=dict)
    """Columns to join on: a list of shared names, or {name in the parent: name in this table}."""
    parent: str | None = None
    """The side table that it joins; null for train and test."""
    time: str | None = None
    """Its column that says when a row became known; null for its only date, if a key has many rows."""
    until: str | None = None
    """The column of train and test that `time` must be earlier than; null for data.time, or their only date."""
    summaries: Annotated[list[Summary], BeforeValidator(_listed)] = Field(
        default=["count", "last", "mean", "min", "max"]
    )
    """What to take where a key has many rows: any of count, last, mean, sum, min and max."""


class DataConfig(Section):
    target: Names = Field(default_factory=list)
    """Columns to predict; empty to work them out from the files."""
    id: str | None = None
    """The column that names a row; null to work it out."""
    weight: str | None = None
    """A column of row weights, for training and scoring."""
    group: str | None = None
    """A column whose rows stay in one fold, and within which candidates are ranked."""
    time: str | None = None
    """A column that orders rows in time, so that folds validate on the future."""
    train: str | None = None
    """The training file in data/raw; null to find it by name."""
    test: str | None = None
    """The test file in data/raw; null to find it by name."""
    sample: str | None = None
    """The sample submission in data/raw; null to find it by name."""
    kinds: dict[str, ColumnKind] = Field(default_factory=dict)
    """Kinds to use instead of the inferred ones, as column: number, category, date, text or code."""
    drop: Names = Field(default_factory=list)
    """Columns that models do not see."""
    encoding: str | None = None
    """The encoding of text files, such as cp1250; null to detect it."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, point or comma, for numbers such as 1,234 that fit both."""
    date_order: Literal["day_first", "month_first"] | None = None
    """day_first or month_first, for dates such as 01/02/2024 that fit both."""
    positive: Annotated[str | None, BeforeValidator(_spelled)] = None
    """The positive label of a binary target; null for 1, True, yes, the one that is no negation, or the later."""
    ratings: Names = Field(default_factory=list)
    """The labels of a rating in words, lowest first."""
    tables: dict[str, SideTable] = Field(default_factory=dict)
    """Side tables to join, as name: {file, keys, parent, time, until, summaries}."""
    original: str | None = None
    """A file in data/raw with more labelled rows, such as the data set behind a synthetic competition."""
    original_weight: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    """The weight of each of those rows, where an average training row has 1."""
