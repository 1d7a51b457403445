"""Kept and imported predictions, which join every later blend. Each entry is a bundle in `library/NAME/`."""

import numpy as np

from outfold.bundles import Bundle, own_folds, read_bundle
from outfold.errors import OutfoldError
from outfold.members import Member
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.tables.names import counted

PREFIX = "library/"


def library_members(project: Project, prepared: Prepared) -> dict[str, Member]:
    """Those that can join this project's blend. Each one's `about["doubts"]` says why it may flatter `cv`."""
    return read_library(project, prepared)[0]


def read_library(project: Project, prepared: Prepared) -> tuple[dict[str, Member], list[str]]:
    """The members, and a warning for each entry that is left out or in doubt."""
    members, warnings = {}, []
    for pointer in sorted(project.library.glob("*.dvc")):
        if not pointer.with_suffix("").exists():
            warnings.append(f"{PREFIX}{pointer.stem} is not on this machine; `dvc pull` fetches it.")
    for folder in sorted(path for path in project.library.glob("[!.]*") if path.is_dir()):
        entry = PREFIX + folder.name
        try:
            bundle = read_bundle(folder, prepared)
            doubts = doubts_about(bundle, prepared)
        except OutfoldError as fault:
            warnings.append(f"{entry} is left out of the blend: {fault}")
            continue
        if doubts:
            warnings.append(f"{entry} may flatter cv: {'; '.join(doubts)}. blend.exclude leaves it out.")
        for name, predictions in bundle.members.items():
            about = {"library": folder.name, "doubts": doubts}
            members[f"{entry}/{name}" if len(bundle.members) > 1 else entry] = Member(predictions, about)
    return members, warnings


def doubts_about(bundle: Bundle, prepared: Prepared) -> list[str]:
    """Why its score may not be comparable with this run's. Where it surely is not, the bundle is refused."""
    about, ours, theirs = bundle.about, own_folds(prepared), bundle.folds
    doubts = list(about.get("doubts", ()))
    if prepared.folds.forward and about.get("forward") is False:
        raise OutfoldError("its models saw the future of the rows that they predict, and this project's may not.")
    if theirs is None:
        doubts.append("its folds are unknown")
    elif theirs.shape != ours.shape or not all(map(_same_parts, ours.T, theirs.T, strict=True)):
        if not about.get("forward") and _splits_units(theirs, prepared):
            raise OutfoldError("its folds split the groups or time blocks that this project's folds keep whole.")
        doubts.append("its folds differ from this project's")
    if extra := about.get("extra_rows"):
        doubts.append(f"it was made with {counted(extra, 'row')} that train lacks")
    if about.get("test_file", prepared.test_file) != prepared.test_file:
        if prepared.id is None:
            raise OutfoldError("it predicts another test file, and there is no id to match the rows by.")
        doubts.append("the test file has changed since it was made")
    return list(dict.fromkeys(doubts))


def _same_parts(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two numberings divide the rows alike."""
    return _pairs(first, second) == len(np.unique(first)) == len(np.unique(second))


def _splits_units(folds: np.ndarray, prepared: Prepared) -> bool:
    units = prepared.folds.units
    return units is not None and any(_pairs(units, each[: len(units)]) > len(np.unique(units)) for each in folds.T)


def _pairs(first: np.ndarray, second: np.ndarray) -> int:
    return len(np.unique(first.astype(np.int64) * (int(np.ptp(second)) + 1) + second))
