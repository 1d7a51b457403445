"""Short names for contents. The first stage uses this, so it imports only the standard library."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# A new version of any of these can change a fitted value.
LIBRARIES = (
    "catboost",
    "category-encoders",
    "lightgbm",
    "numpy",
    "optuna",
    "polars",
    "scikit-learn",
    "scipy",
    "torch",
    "xgboost",
)


def digest(*values: Any) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def files_digest(folder: Path, pattern: str = "*") -> str:
    """Of the names and contents of the matching files at any depth; a missing folder counts as empty."""
    paths = sorted(path for path in folder.rglob(pattern) if path.is_file())
    return digest([(path.relative_to(folder).as_posix(), file_digest(path)) for path in paths])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def library_versions(names: Iterable[str] = LIBRARIES) -> dict[str, str | None]:
    versions: dict[str, str | None] = {}
    for name in names:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            versions[name] = None
    return versions


@cache
def code_digest() -> str:
    """Of the installed product and the libraries that it fits with."""
    return digest(source_digest(), library_versions())


def source_digest() -> str:
    specs = (find_spec(package) for package in ("outfold", "outfold_features"))
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return digest([files_digest(folder, f"*.{kind}") for folder in folders for kind in ("py", "html", "css")])
