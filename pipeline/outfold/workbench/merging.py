"""`outfold blend`: finished submissions, with no run behind them."""

import logging
from collections import Counter
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from outfold.blending import blend_answers
from outfold.bundles import positions
from outfold.errors import OutfoldError
from outfold.project import Project
from outfold.tables import SubmissionForm, check_submission, read_table, write_submission
from outfold.tables.cells import as_text
from outfold.tables.names import counted, listed, quoted
from outfold.tables.table import check_unique, joined_ids
from outfold.tables.targets import label_key
from outfold.workbench.checking import check_output, competition_of

log = logging.getLogger(__name__)

Method = Literal["voting", "average", "rank_average"]
MOST_LABELS = 100  # outside a project, a column of more whole numbers than this is taken for values


def blend_files(project: Project, files: list[Path], output: Path, method: Method | None, weights: list[float]) -> None:
    """In a project its form says what the columns hold. Elsewhere the first is the id, and the cells decide."""
    if len(files) < 2:
        raise OutfoldError("give two or more submissions to blend.")
    check_output(project, output, files)
    form = None
    if project.params.exists():
        competition = competition_of(project)
        form = competition.form
        for file in files:
            check_submission(file, form, competition.truth.task)
    tables = [pl.DataFrame([as_text(column) for column in read_table(file)]) for file in files]
    first = tables[0]
    keys = form.keys.columns if form else first.columns[: int(first.width > 1)]
    answers = [_matched(table, file, first, files[0], keys) for table, file in zip(tables, files, strict=True)]
    method = method or ("voting" if _holds_labels(answers, form) else "rank_average")
    if method != "voting":
        blended = _averaged(answers, method, weights, form)
    elif form and form.layout in ("top", "candidates"):
        blended = _merged_lists(answers, weights, form)
    else:
        blended = _voted(answers, weights, form)
    write_submission(first.with_columns(blended), output)
    log.info("Wrote %s: %s of %s.", output, method, counted(len(files), "file"))
    if method == "voting" and len(files) == 2 and not weights:
        log.warning("Two votes tie wherever they differ, and ties go to the first file; add a third.")


def _matched(table: pl.DataFrame, file: Path, first: pl.DataFrame, first_file: Path, keys: list[str]) -> pl.DataFrame:
    """Its answers, in the first file's order."""
    if table.columns != first.columns or len(table) != len(first):
        raise OutfoldError(
            f"{file} has {counted(len(table), 'row')} of {listed(table.columns)}, and {first_file} has "
            f"{len(first):,} of {listed(first.columns)}; blend submissions to one competition."
        )
    if empty := [column.name for column in table if column.has_nulls()]:
        raise OutfoldError(f"{file} has empty cells in {listed(empty)}; fill them in.")
    if not keys:
        return table
    wanted, given = (joined_ids([each[key] for key in keys]) for each in (first, table))
    check_unique(given, str(file))
    if (at := positions(wanted, given)).has_nulls():
        raise OutfoldError(f"{file} lacks the id {quoted(wanted.filter(at.is_null())[0])}, which {first_file} has.")
    return table.drop(keys)[at]


def _holds_labels(answers: list[pl.DataFrame], form: SubmissionForm | None) -> bool:
    if form:
        return form.labelled or form.layout == "candidates"
    values = pl.concat(answers).cast(pl.Float64, strict=False).to_numpy()
    return bool(np.isnan(values).any() or ((values % 1 == 0).all() and len(np.unique(values)) <= MOST_LABELS))


def _averaged(
    answers: list[pl.DataFrame], method: Method, weights: list[float], form: SubmissionForm | None
) -> pl.DataFrame:
    values = [each.cast(pl.Float64, strict=False).to_numpy() for each in answers]
    if np.isnan(values).any() or (form and _holds_labels(answers, form)):
        raise OutfoldError(f"the submissions hold labels, which {method} cannot combine; use --method voting.")
    blended = blend_answers(values, method, weights or None)
    if blended.shape[1] > 1 and np.allclose(np.sum(values, axis=2), 1, atol=1e-3):
        blended /= blended.sum(axis=1, keepdims=True)
    return pl.from_numpy(blended, schema=answers[0].columns, orient="row")


def _voted(answers: list[pl.DataFrame], weights: list[float], form: SubmissionForm | None) -> pl.DataFrame:
    """Spellings of one label, such as 1 and 1.0, are one vote, and the earliest file's is written."""
    stacked = pl.concat(answers)
    cells = pl.concat(column.alias("cell") for each in answers for column in each).unique(maintain_order=True)
    spelling = {label_key(cell): cell for cell in reversed(cells.to_list())}
    stacked = stacked.select(pl.all().replace_strict({cell: spelling[label_key(cell)] for cell in cells}))
    # Where a row has one 1 among a column for each class, the row is the vote.
    together = [stacked.columns] if form and form.layout == "classes" else [[name] for name in stacked.columns]
    voted = []
    for names in together:
        codes = stacked[names].to_struct().rank("dense").to_numpy().reshape(len(answers), -1)
        winners = (codes == blend_answers(list(codes), "voting", weights or None)).argmax(axis=0)
        voted += stacked[names][winners * codes.shape[1] + np.arange(codes.shape[1])].get_columns()
    return pl.DataFrame(voted)


def _merged_lists(answers: list[pl.DataFrame], weights: list[float], form: SubmissionForm) -> pl.DataFrame:
    """An item earns 1, 1/2, 1/3... by its place in each list, as under mean average precision."""
    # Blending the rows of the identity gives each file's share, and checks the weights as every method does.
    shares = blend_answers(list(np.eye(len(answers))), "average", weights or None)

    def merged(lists: tuple[str, ...]) -> str:
        points: Counter[str] = Counter()
        for share, text in zip(shares, lists, strict=True):
            points.update({item: share / place for place, item in enumerate(text.split(form.separator), start=1)})
        return form.separator.join(item for item, _ in points.most_common(form.top))

    columns = answers[0].columns
    return pl.DataFrame(
        {name: list(map(merged, zip(*(each[name] for each in answers), strict=True))) for name in columns}
    )
