"""Writing a file so that a reader finds the old content or the new, never a part."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the first stage uses this module, and must start at once
    import numpy as np
    import polars as pl


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path; the draft becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{uuid.uuid4().hex}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def write_array(path: Path, array: np.ndarray) -> None:
    import numpy as np

    with replacing(path) as draft, draft.open("wb") as file:
        # Given a real file NumPy writes through C's buffer, and says nothing if the last of it finds the disk full.
        np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)


def write_parquet(path: Path, table: pl.DataFrame, **options: Any) -> None:
    from polars.exceptions import ComputeError

    with replacing(path) as draft:
        try:
            table.write_parquet(draft, **options)
        except ComputeError as fault:  # which is how polars reports a full disk
            raise OSError(f"{path} cannot be written: {str(fault).rpartition('IO error: ')[2]}") from fault


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
