"""`outfold predict`: the last run's blend on a later test file.

The store holds predictions, not models, so the members are fitted again. Weights and the decision rule follow from the
last run's out-of-fold predictions alone, and so come out as they were.
"""

import logging
import tempfile
import time
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from outfold.datasets import save_dataset
from outfold.errors import OutfoldError
from outfold.execution.candidate import Candidate
from outfold.execution.runner import Runner
from outfold.judging import make_judge
from outfold.prepared import Prepared
from outfold.preparing import prepare_like, read_competition
from outfold.project import Project
from outfold.stages.blend import blend_members
from outfold.stages.context import Context
from outfold.stages.freshness import DATA, staleness
from outfold.tables import write_submission
from outfold.tables.names import counted, listed
from outfold.task import Predictions
from outfold.terminal import progress
from outfold.workbench.checking import check_output
from outfold.workbench.runs import Run

log = logging.getLogger(__name__)


def predict(project: Project, file: Path, output: Path, without_library: bool = False) -> None:
    check_output(project, output, [file])
    run = Run.of(project)
    # The later file may well lie in data/raw; that the training rows are the same is checked once they are read.
    if changed := staleness(project, ignored=(DATA,)):
        raise OutfoldError(f"{', '.join(changed)} changed after the last run; undo that, or run `dvc repro` first.")
    prepared = _prepared_for(run, file)
    members = _members(run, prepared, without_library)
    with tempfile.TemporaryDirectory(dir=project.artifacts, prefix="predict-") as scratch:
        context = _context_in(Path(scratch), run, prepared, list(members))
        members |= _refitted(
            context, run, [name for name in members if name in run.models and _needed(run, name, members)]
        )
        judge = make_judge(project, context.config, prepared)
        blended = blend_members(context, members, judge)
        answers = judge.answers(blended.blends[blended.chosen].predictions).test
    write_submission(prepared.form.table(prepared.truth.task, answers[: prepared.test_rows]), output)
    log.info("Wrote %s, for %s.", output, counted(prepared.test_rows, "row"))


def _prepared_for(run: Run, file: Path) -> Prepared:
    project, config, earlier = run.project, run.config, run.prepared
    competition = read_competition(project, config, file)
    # The recipe's steps expect each column's kind, which stray cells in the new file could change.
    kinds = {
        name: earlier.kinds[name] for name, kind in competition.kinds.items() if earlier.kinds.get(name, kind) != kind
    }
    if kinds:
        data = config.data.model_copy(update={"kinds": config.data.kinds | kinds})
        competition = read_competition(project, config.model_copy(update={"data": data}), file)
    return prepare_like(earlier, competition, project, config)


def _members(run: Run, prepared: Prepared, without_library: bool) -> dict[str, Predictions]:
    """The last blend's members in their order. Until one is refitted, its mean stands in for the test rows."""
    known, same_rows = run.models | run.library, prepared.rows.equals(run.prepared.rows)
    kept = [name for name in run.scores["models"] if name not in run.models]
    unchanged = [n for n in kept if n in known and run.judge.score(known[n].predictions) == run.scores["models"][n]]
    lacking = [name for name in kept if name not in unchanged or (name in run.used and not same_rows)]
    if lacking and not without_library:
        raise OutfoldError(
            f"the blend holds {listed(lacking)}, with no predictions for these rows and no model to refit; "
            "add --without-library to share out the weights among this project's own models."
        )
    members = {}
    for name in run.models if without_library else run.scores["models"]:
        oof, test = known[name].predictions.oof, known[name].predictions.test
        stand_in = np.tile(np.nanmean(oof, axis=0), (prepared.predicted_rows, 1))
        members[name] = Predictions(oof=oof, test=test if name in kept and same_rows else stand_in)
    return members


def _needed(run: Run, name: str, members: dict[str, Predictions]) -> bool:
    """Once a member with some weight is left out, any other may gain some."""
    return name in run.used or list(members) != list(run.scores["models"])


def _context_in(scratch: Path, run: Run, prepared: Prepared, names: list[str]) -> Context:
    """Artifacts as `prepare` and `features` would write them, so that the same rows find their folds in the store."""
    project = replace(run.project, artifacts=scratch)
    blend = run.config.blend
    settings = {
        "method": run.scores["chosen"],
        "exclude": tuple(pattern for pattern in blend.exclude if any(fnmatchcase(name, pattern) for name in names)),
        "weights": {name: weight for name, weight in blend.weights.items() if name in names},
    }
    config = run.config.model_copy(update={"blend": blend.model_copy(update=settings)})
    prepared.save(project.made_by("prepare"))
    run.context.plan.save(project.made_by("features") / "plan.json")
    context = Context(project=project, config=config, out=scratch, started=time.time())
    save_dataset(context.source.planned(context.plan, config.features.sets), project.made_by("features"))
    return context


def _refitted(context: Context, run: Run, names: list[str]) -> dict[str, Predictions]:
    dataset, prepared = context.dataset, context.prepared
    # A fit that had its seconds from a time limit must not lose them to predicting more rows.
    growth = max(1, (prepared.train_rows + prepared.test_rows) / (prepared.train_rows + run.prepared.test_rows))
    candidates = [Candidate(**run.models[name].about["candidate"]) for name in names]
    candidates = [replace(each, seconds=each.seconds * growth) if each.seconds else each for each in candidates]
    log.info("Fitting %s of the blend on the last run's folds.", counted(len(names), "member"))
    with (
        progress("predict", sum(dataset.fits_a_model(each.refit) for each in candidates)) as advance,
        Runner(dataset, context.store, context.config.budget, advance) as runner,
    ):
        outcomes = runner.run(candidates)
    return {
        name: Predictions(oof=run.models[name].predictions.oof, test=outcome.predictions.test)
        for name, outcome in zip(names, outcomes, strict=True)
    }
