"""`outfold keep`, `export` and `import`: predictions into the library, and to and from teammates."""

import logging
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from outfold.bundles import Bundle, own_folds, read_bundle, read_tables, write_bundle
from outfold.errors import OutfoldError
from outfold.library import PREFIX, doubts_about
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.versioning import current_commit, dvc, is_versioned
from outfold.workbench.runs import BLEND, Run

log = logging.getLogger(__name__)

NAME = re.compile(r"\w[\w.-]{0,79}")


def keep(project: Project, name: str, models: list[str]) -> None:
    folder = _new_entry(project, name)
    run = Run.of(project)
    _add(project, _bundle_of(run, models), run, folder)


def export(project: Project, folder: Path, models: list[str]) -> None:
    if folder.exists():
        raise OutfoldError(f"{folder} exists; name a new folder.")
    run = Run.of(project)
    _write_whole(_bundle_of(run, models), run.prepared, folder, ".csv")
    log.info("Wrote oof.csv, test.csv and folds.csv to %s. A teammate adds them with `outfold import`.", folder)


def import_predictions(project: Project, source: Path, test: Path | None, folds: Path | None, name: str | None) -> None:
    if not source.exists():
        raise OutfoldError(f"{source} does not exist; give a folder, or the out-of-fold table and the test table.")
    if source.is_dir() == bool(test) or (source.is_dir() and folds):
        raise OutfoldError("give either a folder alone, or the out-of-fold table and then the test table.")
    folder = _new_entry(project, name or source.resolve().name.partition(".")[0])
    run = Run.of(project)
    bundle = read_tables(source, test, folds, run.prepared, {}) if test else read_bundle(source, run.prepared)
    try:
        doubts = doubts_about(bundle, run.prepared)
    except OutfoldError as fault:
        raise OutfoldError(f"{source} cannot join the blend: {fault} `outfold export` writes our folds.") from fault
    if any(np.array_equal(member.oof, run.prepared.truth.y) for member in bundle.members.values()):
        raise OutfoldError(f"{source} holds the true targets themselves; give out-of-fold predictions.")
    if doubts:
        log.warning("%s may flatter cv: %s. `outfold export` writes our folds.", source, "; ".join(doubts))
    _add(project, replace(bundle, about=bundle.about | {"imported": source.name}), run, folder)


def _bundle_of(run: Run, models: list[str]) -> Bundle:
    chosen, prepared = run.chosen(models), run.prepared
    doubtful = run.scores["doubtful"] if BLEND in chosen else []
    about = {
        "metric": run.config.metric,
        "commit": current_commit(run.project),
        "forward": prepared.folds.forward,
        "test_file": prepared.test_file,
        "doubts": [f"it rests on {name}, which was in doubt" for name in doubtful],
    }
    members = {name: member.predictions for name, member in chosen.items()}
    return Bundle(members=members, folds=own_folds(prepared), about=about)


def _new_entry(project: Project, name: str) -> Path:
    if not NAME.fullmatch(name) or name.endswith((".dvc", ".")):
        raise OutfoldError(f'"{name}" cannot name a library entry; use letters, digits, "-" and "_".')
    if (project.library / name).exists() or (project.library / f"{name}.dvc").exists():
        raise OutfoldError(f"{PREFIX}{name} exists; choose another name, or delete it and its .dvc file.")
    return project.library / name


def _add(project: Project, bundle: Bundle, run: Run, folder: Path) -> None:
    scores = {name: run.judge.score(predictions) for name, predictions in bundle.members.items()}
    _write_whole(bundle, run.prepared, folder, ".parquet")
    entry = PREFIX + folder.name
    for name, score in scores.items():
        log.info("Added %s: %s %.5f.", f"{entry}/{name}" if len(scores) > 1 else entry, run.judge.metric.name, score)
    log.info("It joins the blend from the next run on.")
    if not is_versioned(project):
        return
    if (added := dvc(project, "add", "-q", entry)).returncode:
        log.warning("`dvc add %s` failed, and `dvc push` needs it: %s", entry, added.stderr.strip())
    else:
        log.info("To share it: git add library, commit, and `dvc push`.")


def _write_whole(bundle: Bundle, prepared: Prepared, folder: Path, suffix: str) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as drafts:
        write_bundle(bundle, prepared, Path(drafts, folder.name), suffix)
        shutil.move(Path(drafts, folder.name), folder)
