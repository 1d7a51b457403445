"""Finished folds, each under a digest of all that decides it. Deleting any of them only costs fitting it again."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from outfold.execution.fitting import FoldResult
from outfold.files import replacing


@dataclass(frozen=True)
class FoldStore:
    folder: Path

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def get(self, key: str) -> FoldResult | None:
        """None if the entry is missing or damaged; the archive's checksums tell."""
        try:
            with self.path(key).open("rb") as file, np.load(file) as entry:
                about = json.loads(entry["about"].item())
                return FoldResult(stops=entry["stops"], predictions=entry["predictions"], **about)
        except OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile:
            return None

    def put(self, key: str, result: FoldResult) -> None:
        about = {"seconds": result.seconds, "importance": result.importance, "fit_loss": result.fit_loss}
        with replacing(self.path(key)) as draft, draft.open("wb") as file:
            np.savez(file, stops=result.stops, predictions=result.predictions, about=json.dumps(about))

    def prune(self, keep: set[str]) -> int:
        """Delete every other entry, and the drafts of killed runs; the bytes freed."""
        stale = [path for path in self.folder.glob("*") if path.stem not in keep]
        freed = sum(path.stat().st_size for path in stale)
        for path in stale:
            path.unlink(missing_ok=True)
        return freed
