"""Deciding what validation rows must not share with training rows: time, an entity, or nothing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from outfold.config.validation import Scheme, ValidationConfig
from outfold.errors import OutfoldError
from outfold.task import ColumnKind
from outfold.units import as_units
from outfold.validation.entities import unseen_entities
from outfold.validation.future import Timeline, continues_each_entity, known, lies_ahead, timelines
from outfold.validation.stretches import has_stretches


@dataclass(frozen=True, kw_only=True, eq=False)
class Layout:
    """A scheme, why it was taken, and the columns that it works on."""

    scheme: Scheme
    reason: str = "validation.scheme asks for it"
    key: str = ""
    units: np.ndarray | None = None
    line: Timeline | None = None


def find_layout(
    rows: pl.DataFrame,
    kinds: dict[str, ColumnKind],
    train_rows: int,
    config: ValidationConfig,
    *,
    id_column: str | None,
    group: str | None,
    time: str | None,
) -> Layout:
    """For `holdout`, the layout is that of `auto`: its one split is to resemble test as well."""
    scheme = "column" if config.column is not None else config.scheme
    lines = timelines(rows, kinds, train_rows, time)
    entities = None if group is None else rows[group]
    given = None if entities is None else (f'"{group}"', as_units(entities[:train_rows]))

    if scheme in ("auto", "holdout"):
        if line := next(filter(lies_ahead, lines), None):
            return Layout(scheme="forward", reason="test lies in the future", line=line)
        if time is not None and len(known(lines[0].test)) == 0 and len(np.unique(known(lines[0].train))) > 1:
            return Layout(scheme="forward", reason="data.time names it, and test does not give it", line=lines[0])
        if entities is not None and given:
            key, units = given
            if line := next((line for line in lines if continues_each_entity(entities, line)), None):
                reason = "test continues each one's history"
                return Layout(scheme="last_row", reason=reason, key=key, units=units, line=line)
            return Layout(scheme="stratified_grouped", reason="data.group names it", key=key, units=units)
        if line := next(filter(has_stretches, lines), None):
            return Layout(scheme="time_blocks", reason="test holds stretches of time that train does not", line=line)
        if found := unseen_entities(rows, kinds, train_rows, id_column):
            reason = "test holds values of it that train does not"
            return Layout(scheme="stratified_grouped", reason=reason, key=found[0], units=found[1])
        return Layout(scheme="stratified", reason="test shows no sign of a split by time or by entity")

    line = next(filter(has_stretches if scheme == "time_blocks" else lies_ahead, lines), lines[0] if lines else None)
    if scheme in ("forward", "time_blocks"):
        if line is None or len(np.unique(known(line.train))) < 2:
            raise _lacking(scheme, "no column of times that vary in train", "data.time")
        return Layout(scheme=scheme, line=line)
    if scheme in ("grouped", "stratified_grouped", "last_row"):
        found = given or (None if scheme == "last_row" else unseen_entities(rows, kinds, train_rows, id_column))
        if found is None:
            raise _lacking(scheme, "no column that says which rows belong together", "data.group")
        return Layout(scheme=scheme, key=found[0], units=found[1], line=line)
    if config.column is not None:
        reason, key = "validation.column names it", f'"{config.column}"'
        return Layout(scheme=scheme, reason=reason, key=key, units=given[1] if given else None)
    return Layout(scheme=scheme)


def _lacking(scheme: str, what: str, key: str) -> OutfoldError:
    return OutfoldError(f'params.yaml: validation.scheme is "{scheme}", but there is {what}; name one in {key}.')
