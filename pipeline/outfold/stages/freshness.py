"""Whether `submission.csv` still follows from the project's settings, data and code.

DVC knows that of its own runs, and `outfold run` leaves a record. New trials and library entries make nothing stale:
the file's `cv` is still true of it.
"""

import json
import logging
from typing import TYPE_CHECKING

from outfold.digests import digest, file_digest
from outfold.errors import OutfoldError
from outfold.files import read_json, write_json
from outfold.project import Project
from outfold.stages.fingerprint import user_digest

if TYPE_CHECKING:
    from outfold.config.params import Config

log = logging.getLogger(__name__)

RECORD = "last_run.json"
DATA, SUBMISSION = "data/raw", "submission.csv"


def inputs_now(project: Project, config: Config) -> dict[str, str]:
    # Sizes and times stand for the data, which may take longer to read than a run has to spare.
    files = sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in project.raw.glob("*.*"))
    settings = config.model_dump(mode="json")
    return {"params.yaml": digest(settings), "features/": user_digest(project), DATA: digest(files)}


def record(project: Project, inputs: dict[str, str]) -> None:
    write_json(project.artifacts / RECORD, inputs | {SUBMISSION: file_digest(project.submission)})


def staleness(project: Project, ignored: tuple[str, ...] = ()) -> list[str]:
    """What has changed since the submission was made; empty if nothing has."""
    changed = ["the project"]
    for ask in (_changed_since_record, _changed_for_dvc):
        if (found := ask(project)) is not None:
            if not (found := [name for name in found if name not in ignored]):
                return []
            changed = min(changed, found, key=lambda names: (names == ["the project"], len(names)))
    return changed


def set_aside(project: Project) -> None:
    """After a failed run, the earlier submission is kept whole, under a name that nobody takes for the new one."""
    if project.submission.exists():
        project.submission.replace(project.stale_submission)
        log.warning("This run made no submission; the earlier one is now %s.", project.stale_submission.name)


def _changed_since_record(project: Project) -> list[str] | None:
    from outfold.config.params import load_config

    if not (project.artifacts / RECORD).exists():
        return None
    try:
        now = inputs_now(project, load_config(project.params))
    except OutfoldError:
        return ["params.yaml"]
    now[SUBMISSION] = file_digest(project.submission) if project.submission.exists() else ""
    return [name for name, value in read_json(project.artifacts / RECORD).items() if now.get(name) != value]


def _changed_for_dvc(project: Project) -> list[str] | None:
    from outfold.versioning import dvc, is_versioned

    written = project.made_by("fingerprint") / "user_code.txt"
    if not (is_versioned(project) and (project.root / "dvc.lock").exists() and written.exists()):
        return None
    if (asked := dvc(project, "status", "--json", "--with-deps", "submit")).returncode:
        return None
    changed = ["features/"] if written.read_text().strip() != user_digest(project) else []
    for stage, changes in json.loads(asked.stdout).items():
        for change in changes if stage != "fingerprint" and not stage.endswith(".dvc") else ():
            changed += ["dvc.yaml"] if isinstance(change, str) else [p for paths in change.values() for p in paths]
    later = ("artifacts/fingerprint/library.txt", "artifacts/fingerprint/sweeps.txt")
    return [name for name in dict.fromkeys(changed) if name not in later]
