"""`outfold try`: one pinned model on the last run's folds and recipe, with the columns as they were and as they are."""

import logging
from dataclasses import replace

import polars as pl

from outfold.config.features import DEFAULT_SET, FeaturesConfig, FeatureSet
from outfold.config.models import ModelConfig
from outfold.digests import digest
from outfold.errors import OutfoldError, suggestion
from outfold.execution.candidate import Candidate
from outfold.execution.runner import Runner
from outfold.prepared import Prepared
from outfold.preparing import prepare_like, read_competition
from outfold.project import Project
from outfold.recipe.usual import with_usual_steps
from outfold.recipe.workbench import Workbench
from outfold.search.effort import PRESETS
from outfold.search.portfolio import entries
from outfold.stages.freshness import inputs_now
from outfold.tables.names import listed
from outfold.validation import Comparison
from outfold.workbench.comparing import show_comparison
from outfold.workbench.runs import Run

log = logging.getLogger(__name__)


def try_change(project: Project, model: str | None) -> Comparison | None:
    """None if there is nothing to try. The run's artifacts stay as they are."""
    run = Run.of(project)
    context, config, before = run.context, run.config, run.prepared
    candidate = _pinned(run, model)
    now = prepare_like(before, read_competition(project, config), project, config)
    if now.test_rows != before.test_rows:
        raise OutfoldError("the test rows have changed since the last run; run `dvc repro` first.")
    old, new = ({n: rows[n] for n in rows.columns if n not in p.unused} for p in (before, now) for rows in [p.rows])
    frozen = context.plan.recipe
    changes = {
        "New columns": [name for name in new if name not in old],
        "Changed columns": [name for name in new if name in old and not new[name].equals(old[name])],
        "Columns gone": [name for name in old if name not in new],
        "New steps": [step.step for step in config.features.steps if step not in frozen.steps],
        "Newly hidden": [name for name in config.features.hide if name not in frozen.hide],
    }
    if config.features.target_transform != context.dataset.target_transform:
        changes["Target transform"] = [config.features.target_transform or "none"]
    if not any(changes.values()):
        log.info("No column or step has changed since the last run. Edit features/custom.py, and try again.")
        return None
    for title, names in changes.items():
        if names:
            log.info("%s: %s.", title, listed(names, 10))
    now = _with_stand_ins(now, before, changes["Columns gone"])
    source = replace(context.source, prepared=now, key=digest(context.source.key, inputs_now(project, config)))
    recipe = _recipe(source.workbench(), frozen, config.features, changes["New columns"], changes["Columns gone"])
    changed = source.planned(context.plan.model_copy(update={"recipe": recipe, "plain": False, "wide": []}), {})
    baseline = context.dataset
    if candidate.code or any("." in step.step for step in frozen.steps):
        # The user's own steps and models run as they are now, and must not be stored as what they were.
        keys = {name: digest(key, source.user_key) for name, key in baseline.keys.items()}
        baseline = replace(baseline, keys=keys)
    with Runner(changed, context.store, config.budget) as runner:
        folds = range(len(changed.folds.splits))
        futures = [runner.submit(candidate, folds, dataset) for dataset in (changed, baseline)]
        after, earlier = (run.judge.oof_answers(before.own(future.result().predictions)) for future in futures)
    titles = f"{candidate.name} with the change", f"{candidate.name} as in the last run"
    return show_comparison(run.judge, after, earlier, *titles, config.seed)


def _pinned(run: Run, model: str | None) -> Candidate:
    """Without a limit in seconds, so that the clock has no part in the difference."""
    if model is None:
        context = run.context
        [entry] = entries({"lightgbm": ModelConfig()}, context.dataset, context.plan, PRESETS["quick"], "")
        return replace(next(entry.candidates()), name="a quick LightGBM")
    if model not in run.models:
        raise OutfoldError(f'the last run has no model "{model}"; {suggestion(model, run.models)}')
    return replace(Candidate(**run.models[model].about["candidate"]), features=DEFAULT_SET, seconds=None)


def _with_stand_ins(now: Prepared, before: Prepared, gone: list[str]) -> Prepared:
    """The frozen recipe may name a column that is gone. Shuffled, it still fits each step, and tells nothing."""
    shuffled = before.source.select(pl.col(name).shuffle(0) for name in gone).collect()
    return replace(
        now,
        source=now.source.collect().with_columns(shuffled).lazy(),
        kinds=now.kinds | {name: before.kinds[name] for name in gone},
        unused=[name for name in now.unused if name not in gone],
    )


def _recipe(bare: Workbench, frozen: FeatureSet, config: FeaturesConfig, new: list[str], gone: list[str]) -> FeatureSet:
    """The frozen steps, then the user's new ones, then those that a run would give the new columns unasked."""
    steps = [*frozen.steps, *(step for step in config.steps if step not in frozen.steps)]
    hide = [*frozen.hide, *config.hide, *gone]
    if config.automatic:
        others = [name for name in bare.kinds if name not in new or name in config.hide]
        usual = with_usual_steps(bare.hiding(others), None).recipe
        steps, hide = steps + usual.steps, hide + [name for name in usual.hide if name not in others]
    return FeatureSet(steps=steps, hide=hide)
