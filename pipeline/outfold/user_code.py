"""The user's own `features/custom.py`."""

import runpy
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.imports import use_folder
from outfold.project import Project
from outfold.tables import typed_like_ours

CUSTOM = "features/custom.py"


def make_importable(project: Project) -> None:
    """So that `params.yaml` can name `custom.MyStep`, or anything else in `features/`."""
    use_folder(project.user_code)


def custom_function(project: Project, name: str) -> Callable[..., Any] | None:
    """The file is read afresh, so an edit takes effect even in a running notebook."""
    path = project.root / CUSTOM
    if not path.is_file():
        return None
    function = _guarded(path, runpy.run_path, str(path)).get(name)
    return function and (lambda *arguments: _guarded(path, function, *arguments))


def _guarded(path: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except OutfoldError:
        raise
    except Exception as fault:
        # The user's code can raise anything, and they need its line rather than our stack.
        own = [frame for frame in traceback.extract_tb(fault.__traceback__) if frame.filename == str(path)]
        place = f", line {own[-1].lineno}, in {own[-1].name}" if own else ""
        raise OutfoldError(f"{CUSTOM}{place}: {type(fault).__name__}: {fault}") from fault


def with_custom_columns(project: Project, rows: pl.DataFrame, id_column: str | None, data: DataConfig) -> pl.DataFrame:
    add_columns = custom_function(project, "add_columns")
    given = rows.clone()
    made = add_columns(given) if add_columns else given
    if isinstance(made, pl.LazyFrame):
        made = _guarded(project.root / CUSTOM, made.collect)
    elif hasattr(made, "iloc"):
        made = _guarded(project.root / CUSTOM, pl.from_pandas, made)
    if not isinstance(made, pl.DataFrame):
        raise OutfoldError(f"{CUSTOM}: add_columns returned {type(made).__name__}; return a polars or pandas frame.")
    if len(made) != len(rows):
        raise OutfoldError(
            f"{CUSTOM}: add_columns returned {len(made):,} rows for {len(rows):,}; return the same rows."
        )
    same = {name for name in made.columns if name in rows.columns and made[name].equals(rows[name], check_dtypes=True)}
    typed = typed_like_ours(made.drop(same), data)
    made = made.with_columns(typed.get_columns())
    # Targets are matched to rows by position. Without an id, moved rows show as every column having changed.
    witnesses = [id_column] if id_column in made.columns else [name for name in rows.columns if name in made.columns]
    if witnesses and not any(name in same or made[name].equals(rows[name]) for name in witnesses if name):
        raise OutfoldError(
            f'{CUSTOM}: add_columns changed "{witnesses[0]}" or the order of the rows; return the same rows in the '
            'same order (a join keeps it with maintain_order="left").'
        )
    return made
