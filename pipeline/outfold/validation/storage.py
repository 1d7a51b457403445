"""Folds on disk: the same folds give the same bytes, so DVC and the fold store see no change."""

from pathlib import Path

import numpy as np

from outfold.errors import OutfoldError
from outfold.files import read_json, replacing, write_json
from outfold.task import Folds, Split

FORMAT = 1


def save_folds(folds: Folds, folder: Path) -> None:
    """Write `folds.npz` and `folds.json` into `folder`."""
    arrays = {} if folds.units is None else {"units": folds.units}
    for number, split in enumerate(folds.splits):
        arrays |= {f"fit_{number}": split.fit, f"valid_{number}": split.valid}
    with replacing(folder / "folds.npz") as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **{name: values.astype(np.int32) for name, values in arrays.items()})
    facts = {name: getattr(folds, name) for name in ("scheme", "explanation", "repeats", "forward")}
    write_json(folder / "folds.json", {"format": FORMAT, "splits": len(folds.splits), **facts})


def load_folds(folder: Path) -> Folds:
    facts = read_json(folder / "folds.json")
    if (found := facts.pop("format")) != FORMAT:
        raise OutfoldError(f"{folder / 'folds.json'} has format {found}, not {FORMAT}; run `dvc repro` to remake it.")
    with np.load(folder / "folds.npz") as arrays:
        splits = [Split(fit=arrays[f"fit_{k}"], valid=arrays[f"valid_{k}"]) for k in range(facts.pop("splits"))]
        return Folds(splits=tuple(splits), units=arrays.get("units"), **facts)
