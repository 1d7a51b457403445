"""Named predictions on disk, as `train` and `blend` hand them on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from outfold.errors import OutfoldError
from outfold.files import read_json, write_array, write_json
from outfold.task import Predictions


@dataclass(frozen=True, eq=False)
class Member:
    predictions: Predictions
    about: dict[str, Any] = field(default_factory=dict)


def save_members(members: Mapping[str, Member], folder: Path, dtype: type = np.float64) -> None:
    write_json(folder / "members.json", {name: member.about for name, member in members.items()})
    for number, member in enumerate(members.values()):
        for part in ("oof", "test"):
            write_array(folder / f"{number}_{part}.npy", getattr(member.predictions, part).astype(dtype, copy=False))


def load_members(folder: Path) -> dict[str, Member]:
    if not (folder / "members.json").is_file():
        raise OutfoldError("this project has no finished run; run `dvc repro` or `outfold run` first.")
    return {
        name: Member(Predictions(**{part: np.load(folder / f"{number}_{part}.npy") for part in ("oof", "test")}), about)
        for number, (name, about) in enumerate(read_json(folder / "members.json").items())
    }
