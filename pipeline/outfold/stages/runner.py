"""Running stages, one for DVC or all for `outfold run`. The first must start at once, so imports here are lazy."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from outfold.errors import OutfoldError
from outfold.process import run_to_exit
from outfold.project import Project
from outfold.stages import fingerprint, freshness
from outfold.stages.table import STAGES

if TYPE_CHECKING:
    from outfold.config.params import Config

# DVC starts each stage within this long of the last one's end. After a longer pause this is another run.
LONGEST_PAUSE = 30
DVC_START_SECONDS = 1.0
LONGEST_START_UP = 1.6  # any more was spent on hashing large outputs, or on stages that DVC skipped
FITTING = ("features", "tune", "train")


class Busy(OutfoldError):
    """The project's files belong to another run."""


def run_stages(
    project: Project,
    names: Iterable[str] = STAGES,
    *,
    config: Config | None = None,
    started: float | None = None,
    last_ended: float | None = None,
) -> None:
    """`started` is when the time limit began to run, and `last_ended` when the process of the stage before did."""
    from outfold.config.params import load_config
    from outfold.stages.checks import check_against_target, check_estimators, check_settings
    from outfold.stages.context import Context
    from outfold.user_code import make_importable

    started, config = started or time.time(), config or load_config(project.params)
    make_importable(project)
    check_settings(config)
    start_up = 0.0 if last_ended is None else min(time.time() - last_ended, LONGEST_START_UP)
    inputs = freshness.inputs_now(project, config) if names is STAGES else None
    with _alone(project):
        for name in names:
            with _drafting(project.made_by(name)) as out:
                if name == "fingerprint":
                    fingerprint.run(project, out)
                    continue
                own = config.only(STAGES[name].sections)
                context = Context(project=project, config=own, out=out, started=started, start_up=start_up)
                if name in FITTING:
                    check_estimators(config)
                    check_against_target(config, context.prepared.truth)
                import_module(f"outfold.stages.{name}").run(context)
            if name == "submit" and inputs:
                freshness.record(project, inputs)


def run_all(project: Project) -> None:
    """`outfold run`."""
    try:
        run_stages(project)
    except BaseException as fault:
        if not isinstance(fault, Busy) and project.submission.exists() and freshness.staleness(project):
            freshness.set_aside(project)
        raise


@contextmanager
def _alone(project: Project) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        with FileLock(project.artifacts / "run.lock", timeout=0):
            yield
    except Timeout as fault:
        raise Busy("another run is at work in this project; wait for it, or use `dvc exp run --temp`.") from fault


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    """A stage that fails leaves its earlier results whole."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def run_for_dvc(name: str) -> None:
    project = Project.of_process()
    clock = project.artifacts / "clock.txt"
    if name == "fingerprint":
        with _drafting(project.made_by(name)) as out:
            fingerprint.run(project, out)
        clock.write_text(str(time.time() - DVC_START_SECONDS))
        return
    from outfold.terminal import show_log

    show_log()
    last_ended = clock.stat().st_mtime if clock.exists() else 0.0
    running = time.time() - last_ended < LONGEST_PAUSE
    started = float(clock.read_text() or time.time()) if running else time.time()
    try:
        run_stages(project, [name], started=started, last_ended=last_ended)
    except BaseException as fault:
        # DVC runs a stage because something has changed, so an earlier submission no longer follows from the project.
        if not isinstance(fault, Busy) and name != "report":
            freshness.set_aside(project)
        raise
    clock.write_text(str(started))


def main() -> None:
    """`outfold-stage NAME`, the command of each stage in `dvc.yaml`."""
    if len(sys.argv) != 2 or sys.argv[1] not in STAGES:
        sys.exit(f"usage: outfold-stage {'|'.join(STAGES)}")
    run_to_exit(lambda: run_for_dvc(sys.argv[1]))
