"""`outfold compare`: two models, blends or DVC experiments, row for row."""

import logging
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from outfold.bundles import own_folds, positions
from outfold.errors import OutfoldError, suggestion
from outfold.library import PREFIX
from outfold.members import Member
from outfold.metrics import Judge
from outfold.project import Project
from outfold.validation import Comparison, compare
from outfold.versioning import is_versioned
from outfold.workbench.runs import BLEND, Run

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Side:
    run: Run
    member: Member

    @property
    def answers(self) -> np.ndarray:
        return self.run.judge.oof_answers(self.member.predictions)


def compare_named(project: Project, a: str, b: str) -> Comparison:
    """A name is a model, blender or library entry of the last run, `blend`, `EXPERIMENT` or `EXPERIMENT:NAME`."""
    with tempfile.TemporaryDirectory() as scratch:
        last_run = cache(lambda: Run.of(project))

        def side(name: str, folder: Path) -> Side:
            known = _named(last_run()) if project.made_by("blend").exists() else {}
            if found := known.get(name) or known.get(PREFIX + name):
                return Side(last_run(), found)
            revision, _, inner = name.partition(":")
            if not (run := _run_at(project, revision, folder, with_models=bool(inner))):
                remedy = suggestion(name, known or _named(last_run()))
                raise OutfoldError(f'"{name}" is no model, blend, library entry or DVC experiment; {remedy}')
            known = _named(run) if inner else {BLEND: run.blend}
            if (inner := inner or BLEND) not in known:
                raise OutfoldError(f'{revision} has no "{inner}"; {suggestion(inner, known)}')
            return Side(run, known[inner])

        first, second = side(a, Path(scratch, "a")), side(b, Path(scratch, "b"))
        for name, each in ((a, first), (b, second)):
            if doubts := each.member.about.get("doubts"):
                log.warning("The score of %s may be flattered: %s.", name, "; ".join(doubts))
        return show_comparison(first.run.judge, first.answers, _on_rows_of(first, second), a, b, first.run.config.seed)


def show_comparison(judge: Judge, first: np.ndarray, second: np.ndarray, a: str, b: str, seed: int) -> Comparison:
    metric, truth = judge.metric, judge.truth
    found = compare(
        metric.score, truth, first, second, judge.folds, greater_is_better=metric.greater_is_better, seed=seed
    )
    shared = ~np.isnan(first[:, 0]) & ~np.isnan(second[:, 0])

    def row(title: str, rows: np.ndarray) -> None:
        one, other = (metric.score(truth.take(rows), answers[rows]) for answers in (first, second))
        log.info("%-10s%12.5f%12.5f%+12.5f", title, one, other, one - other)

    log.info("A: %s\nB: %s\n", a, b)
    log.info("%-10s%12s%12s%12s", metric.name, "A", "B", "A - B")
    # Leave-one-out has a fold for each row.
    for number, split in enumerate(judge.folds.splits if len(judge.folds.splits) <= 50 else (), start=1):
        if len(rows := split.valid[shared[split.valid]]):
            row(f"fold {number}", rows)
    row("all rows", np.flatnonzero(shared))
    log.info("\n95%% interval of A - B: %+.5f to %+.5f.\n%s", *found.interval, found.verdict)
    return found


def _named(run: Run) -> dict[str, Member]:
    return run.blends | run.library | run.models


def _run_at(project: Project, revision: str, folder: Path, with_models: bool) -> Run | None:
    """A copy of the run at a git revision or experiment, from DVC's cache or remote; None if there is no such."""
    if not is_versioned(project) or not revision:
        return None
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from dvc.scm import RevError

    (folder / "artifacts").mkdir(parents=True)
    stages = ["prepare", "blend", *["train"] * with_models]
    try:
        files = DVCFileSystem(str(project.root), rev=revision)
        for path in ["params.yaml", *["features"] * files.exists("features"), *(f"artifacts/{s}" for s in stages)]:
            files.get(path, str(folder / path), recursive=True)
    except RevError:
        return None
    except (DvcException, FileNotFoundError) as fault:
        raise OutfoldError(
            f"{revision} has no finished run here ({fault}); it needs a committed dvc.lock, and perhaps `dvc fetch`."
        ) from fault
    return Run.of(Project.at(folder))


def _on_rows_of(first: Side, second: Side) -> np.ndarray:
    """The second's answers in the first's order of rows."""
    if first.run is second.run:
        return second.answers
    ours, theirs = first.run.prepared, second.run.prepared
    if first.run.config.metric != second.run.config.metric:
        raise OutfoldError(f"A ran under {first.run.config.metric} and B under {second.run.config.metric}; use one.")
    found = positions(ours.train_ids, theirs.train_ids)
    shared, at = found.is_not_null().to_numpy(), found.drop_nulls().to_numpy()
    if ours.truth.task != theirs.truth.task or not np.array_equal(ours.truth.y[shared], theirs.truth.y[at]):
        raise OutfoldError("A and B have different targets for the same ids; compare runs on the same data.")
    if not np.array_equal(own_folds(ours), own_folds(theirs)):
        log.warning("A and B have different folds; the %s rows that they share are compared on A's.", f"{len(at):,}")
    answers = np.full(first.answers.shape, np.nan)
    answers[shared] = second.answers[at]
    return answers
