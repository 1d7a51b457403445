"""A model's sweeps on disk: an Optuna journal, with a study for each set of data, folds and features."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import optuna
from filelock import FileLock
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.storages.journal._file import BaseJournalFileLock

from outfold.errors import OutfoldError

FORMAT = 1

# Optuna announces every study that is made, even those that only propose a batch.
optuna.logging.set_verbosity(optuna.logging.ERROR)


class _SystemLock(BaseJournalFileLock):
    """The system frees this when its process dies; Optuna's own lock would stall the next run for 30 s."""

    def __init__(self, path: Path) -> None:
        self.lock = FileLock(path)

    def acquire(self) -> bool:
        self.lock.acquire()
        return True

    def release(self) -> None:
        self.lock.release()


def journal_path(folder: Path, model: str) -> Path:
    return folder / f"{quote(model, safe='')}.log"


@contextmanager
def open_journal(folder: Path, model: str) -> Iterator[JournalStorage]:
    """Held for a moment at a time, so that two runs can share a journal."""
    folder.mkdir(parents=True, exist_ok=True)
    path = journal_path(folder, model)
    lock = _SystemLock(path.with_suffix(".held"))
    with lock.lock:
        # A kill can tear the last line, and whatever was appended next would be lost with it.
        with path.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
        storage = JournalStorage(JournalFileBackend(str(path), lock))
        for study in storage.get_all_studies():
            if study.user_attrs.get("format", FORMAT) != FORMAT:
                raise OutfoldError(f"{path} was written by a later outfold; upgrade this one.")
        yield storage
