"""Bringing a competition's files into data/raw, and telling which of them is which."""

import filecmp
import io
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError, suggestion
from outfold.tables import limits
from outfold.tables.names import counted, listed, loose, quoted
from outfold.tables.reading import DAMAGED, is_table, table_stem

log = logging.getLogger(__name__)

# For each role, a whole name (as `loose` spells it) and then a word within a name.
ROLES = {
    "sample": (r"samplesubmissions?", r"submissions?|submit|sub|solution"),
    "train": (r"train(ing)?(data|set|dataset)?", r"train(ing)?(data|set|dataset)?"),
    "test": (r"test(ing)?(data|set|dataset)?", r"test(ing)?(data|set|dataset)?"),
}
Openers = dict[PurePosixPath, Callable[[], IO[bytes]]]


@dataclass(frozen=True, kw_only=True)
class Files:
    train: Path
    test: Path
    sample: Path | None


def find_files(raw: Path, config: DataConfig) -> Files:
    chosen = {role: file_named(raw, name, f"data.{role}") for role in ROLES if (name := getattr(config, role))}
    extra = [config.original, *(table.file for table in config.tables.values())]
    for role in ROLES:
        if role not in chosen:
            free = [path for path in _tables_in(raw) if path not in chosen.values() and path.name not in extra]
            found = [path for path in free if re.fullmatch(ROLES[role][0], loose(table_stem(path.name)))]
            found = found or [path for path in free if _mentions(path.name, role)]
            if len(found) > 1 or (not found and role != "sample"):
                problem = f"several {role} files" if found else f"no {role} file"
                among = listed((path.name for path in found or free), 10) or "no other table"
                raise OutfoldError(f"{raw} has {problem} ({among}); name the one to use as data.{role} in params.yaml.")
            chosen |= dict.fromkeys([role], found[0]) if found else {}
    return Files(train=chosen["train"], test=chosen["test"], sample=chosen.get("sample"))


def file_named(raw: Path, name: str, key: str) -> Path:
    """The file that the setting `key` asks for; its letter case and its suffix may be left out."""
    if (raw / name).is_file():
        return raw / name
    tables = _tables_in(raw)
    found = [path for path in tables if loose(name) in (loose(path.name), loose(table_stem(path.name)))]
    if len(found) != 1:
        remedy = suggestion(name, [path.name for path in found or tables])
        raise OutfoldError(f"params.yaml: {key} is {quoted(name)}, which is not one file in {raw}; {remedy}")
    return found[0]


def copy_source(source: Path, raw: Path) -> None:
    """Copy the tables that lie beside the training file: all of them, or none."""
    if not source.exists():
        raise OutfoldError(f"{source} does not exist; give the folder or the zip that holds the competition's files.")
    try:
        with ExitStack() as stack:
            if source.is_dir():
                paths = [*source.glob("*"), *source.glob("*/*")]
                openers: Openers = {
                    PurePosixPath(path.relative_to(source).as_posix()): partial(io.FileIO, path)
                    for path in paths
                    if path.is_file()
                }
            else:
                openers = _members(stack.enter_context(zipfile.ZipFile(source)), source)
            _copy(_beside_train(openers, source), raw)
    except DAMAGED as fault:
        raise OutfoldError(f"{source} is not a folder or a whole zip ({fault}); download it again.") from fault
    except OSError as fault:
        raise OutfoldError(f"{source} cannot be copied to {raw} ({fault}); check permissions and space.") from fault


def _tables_in(raw: Path) -> list[Path]:
    if not raw.is_dir():
        raise OutfoldError(f"{raw} is not a folder; put the competition's files there, or run `dvc pull`.")
    return sorted(path for path in raw.iterdir() if is_table(path.name) and path.is_file())


def _mentions(name: str, role: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", table_stem(name))
    return any(re.fullmatch("|".join(ROLES[role]), word.lower()) for word in words)


def _members(archive: zipfile.ZipFile, source: Path) -> Openers:
    # zipfile stops reading a member at its declared size, so the declared sizes can be trusted.
    limits.check_unpacked(source.name, source.stat().st_size, sum(member.file_size for member in archive.infolist()))
    openers: Openers = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", path.name):
            raise OutfoldError(f"{source} has a member that points outside it, {quoted(path)}; do not use this zip.")
        if not member.is_dir():
            openers[path] = partial(archive.open, member)
    return openers


def _beside_train(openers: Openers, source: Path) -> Openers:
    tables = [path for path in openers if is_table(path.name) and not any(part[0] == "." for part in path.parts)]
    if not tables:
        raise OutfoldError(f"{source} holds no CSV, TSV, Parquet, Feather or Excel file; give the competition's files.")
    anchors = [path for path in tables if _mentions(path.name, "train")] or tables
    depth = min(len(path.parts) for path in anchors)
    folders = sorted({path.parent for path in anchors if len(path.parts) == depth})
    if len(folders) > 1:
        raise OutfoldError(f"{source} has tables in several folders ({listed(folders)}); give one of those folders.")
    # Some hosts give each file a folder of its own, so files of the other roles are fetched from wherever they are.
    wanted = [path for path in tables if path.parent == folders[0]]
    for role in ROLES:
        elsewhere = [path for path in tables if _mentions(path.name, role)]
        if (
            len(elsewhere) == 1
            and elsewhere[0] not in wanted
            and not any(path.name == elsewhere[0].name for path in wanted)
        ):
            wanted += elsewhere
    if left := sorted(set(tables) - set(wanted)):
        log.info("Left %s in other folders of %s: %s.", counted(len(left), "table"), source, listed(left))
    return {path: openers[path] for path in sorted(wanted)}


def _copy(openers: Openers, raw: Path) -> None:
    made = [folder for folder in (raw, *raw.parents) if not folder.exists()]
    raw.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(dir=raw, prefix=".copying-") as drafts:
            for path, opener in openers.items():
                draft, final = Path(drafts, path.name), raw / path.name
                with opener() as content, draft.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
                if final.exists() and not filecmp.cmp(draft, final, shallow=False):
                    raise OutfoldError(f"{final} exists and differs from the new file; move it away first.")
            for draft in list(Path(drafts).iterdir()):
                if not (raw / draft.name).exists():
                    draft.rename(raw / draft.name)
    finally:
        for folder in made:
            if not any(folder.iterdir()):
                folder.rmdir()
