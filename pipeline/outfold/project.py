"""Where a project keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path

from outfold.errors import OutfoldError


@dataclass(frozen=True)
class Project:
    root: Path
    state: Path  # outlives runs, and is shared by DVC's experiments, which run in copies of the root
    raw: Path
    artifacts: Path

    @classmethod
    def at(cls, root: Path, *, home: Path | None = None, raw: Path | None = None) -> Project:
        root = root.resolve()
        return cls(
            root=root, state=(home or root) / "state", raw=raw or root / "data/raw", artifacts=root / "artifacts"
        )

    @classmethod
    def of_process(cls, raw: Path | None = None) -> Project:
        """The current folder. Inside a queued experiment, DVC names the real project."""
        home = os.environ.get("DVC_ROOT")
        return cls.at(Path.cwd(), home=Path(home) if home else None, raw=raw)

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def user_code(self) -> Path:
        return self.root / "features"

    @property
    def library(self) -> Path:
        return self.root / "library"

    @property
    def submission(self) -> Path:
        return self.root / "submission.csv"

    @property
    def stale_submission(self) -> Path:
        return self.root / "submission.stale.csv"

    @property
    def submission_log(self) -> Path:
        return self.state / "submissions.json"

    @property
    def metrics(self) -> Path:
        return self.root / "metrics.json"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def store(self) -> Path:
        return self.state / "folds"

    @property
    def plans(self) -> Path:
        return self.state / "plans"

    @property
    def sweeps(self) -> Path:
        return self.state / "sweeps"

    @property
    def hand_sweeps(self) -> Path:
        """Changes whenever `outfold tune` ends a trial."""
        return self.sweeps / "by_hand.json"

    def refuse_foreign_outputs(self) -> None:
        """Before a folder's first run, which would replace them."""
        for path in (self.params, self.submission, self.stale_submission, self.metrics, self.report):
            if path.exists():
                raise OutfoldError(f"{path} exists, and a run would replace it; move it, or use an empty folder.")

    def made_by(self, stage: str) -> Path:
        return self.artifacts / stage
