"""Checking any submission file against the form, as a competition's host would."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from outfold.errors import OutfoldError
from outfold.tables.cells import as_text
from outfold.tables.form import SubmissionForm
from outfold.tables.names import counted, listed, quoted
from outfold.tables.reading import read_table
from outfold.task import Task

MOST_FAULTS = 5


def check_submission(path: Path, form: SubmissionForm, task: Task) -> None:
    """Rows may come in any order, since hosts match them by id."""
    table = read_table(path)
    if table.columns != form.header:
        raise OutfoldError(
            f"{path}: the header is {listed(table.columns, 12)}, but the sample's is {listed(form.header, 12)}."
        )
    faults = list(_row_faults(table, form))
    for name in form.outputs:
        cells = as_text(table[name])
        faults += _cell_fault(cells, cells.is_null() | (cells == ""), "empty")
        faults += _cell_fault(cells, *_misfits(cells, form, task))
    if faults:
        raise OutfoldError(f"{path} is not a valid submission: {'; '.join(faults[:MOST_FAULTS])}.")


def _row_faults(table: pl.DataFrame, form: SubmissionForm) -> Iterator[str]:
    if table.height != form.rows:
        yield f"it has {counted(table.height, 'row')} and the sample has {form.rows:,}"
    if not form.keys.width:
        return
    ids = pl.DataFrame({name: as_text(table[name]) for name in form.keys.columns})
    wrong = {
        "repeated": ids.filter(ids.is_duplicated()).unique(maintain_order=True),
        "missing": form.keys.join(ids, on=ids.columns, how="anti", maintain_order="left"),
        "not in the sample": ids.join(form.keys, on=ids.columns, how="anti", maintain_order="left"),
    }
    for what, rows in wrong.items():
        if rows.height:
            yield f"{counted(rows.height, 'id')} {what} ({listed(rows.to_series().head(3))})"


def _misfits(cells: pl.Series, form: SubmissionForm, task: Task) -> tuple[pl.Series, str]:
    if form.layout in ("top", "candidates"):
        known = form.test_ids if form.layout == "candidates" else pl.Series(task.classes)
        # Labels may hold the separator themselves, so lists are compared piece by piece.
        pieces = known.str.split(form.separator).explode().unique()
        fits = cells.str.split(form.separator).list.eval(pl.element().is_in(pieces.implode())).list.all()
        return ~fits, "with an unknown item"
    if form.labelled and form.layout == "targets":
        return ~cells.is_in(task.classes), f"not among the labels {listed(task.classes)}"
    numbers = cells.cast(pl.Float64, strict=False)
    return cells.is_not_null() & ~numbers.is_finite().fill_null(False), "not a finite number"


def _cell_fault(cells: pl.Series, wrong: pl.Series, what: str) -> list[str]:
    rows = wrong.fill_null(False).arg_true()
    if rows.is_empty():
        return []
    first = f"first {quoted(cells[rows[0]])} in row {rows[0] + 1}"
    return [f"column {quoted(cells.name)} has {counted(len(rows), 'cell')} {what} ({first})"]
