"""The recipe of features, the target-free columns that it makes, and what the probe measured."""

import logging
from contextlib import suppress

from outfold.config.features import FeatureSet
from outfold.config.writing import one_line
from outfold.datasets import save_dataset
from outfold.digests import digest
from outfold.search.features import make_plan
from outfold.search.plan import Plan
from outfold.stages.context import Context
from outfold.terminal import progress
from outfold.validation import adversarial

log = logging.getLogger(__name__)

SHARE = 0.25  # of a time limit


def run(context: Context) -> None:
    config, source = context.config, context.source
    settings = [config.features.model_dump(mode="json"), config.budget.preset, config.budget.time_limit]
    own_code = source.user_key if any("." in step.step for step in config.features.steps) else None
    remembered = (
        context.project.plans / f"{digest(source.key, repr(source.loss), config.seed, settings, own_code)}.json"
    )
    plan, made = None, None
    with suppress(OSError, ValueError):  # none yet, or damaged
        plan = Plan.load(remembered)
    if plan is None:
        deadline = context.deadline.share(SHARE)
        with progress("features", deadline=deadline):
            plan, made = make_plan(source, config.features, config.budget, context.store, deadline)
        plan.save(remembered)
    _name_what_tells_test_apart(context)
    if plan.recipe.hide:
        log.info("Hidden from the models: %d of the columns, listed in recipe.yaml.", len(plan.recipe.hide))
    save_dataset(source.planned(plan, config.features.sets, made), context.out)
    plan.save(context.out / "plan.json")
    (context.out / "recipe.yaml").write_text(recipe_text(plan.recipe), encoding="utf-8")


def _name_what_tells_test_apart(context: Context) -> None:
    """Adversarial validation. It is done here because this stage has LightGBM loaded."""
    prepared = context.prepared
    kinds = {name: kind for name, kind in prepared.kinds.items() if name not in (prepared.id, *prepared.unused)}
    found = adversarial(prepared.rows, kinds, prepared.train_rows, context.config.seed) if kinds else None
    if found and found.columns:
        names = ", ".join(f'"{name}"' for name in found.columns)
        log.info("Adversarial validation tells test from train with an AUC of %.2f, by %s.", found.auc, names)


def recipe_text(recipe: FeatureSet) -> str:
    lines = [
        "# The features of this run. To pin or edit them, put these keys under `features` in params.yaml.",
        "automatic: false",
        "search: false",
        f"hide: {one_line(recipe.hide)}",
        "steps:" if recipe.steps else "steps: []",
        *(f"  - {one_line(step.written())}" for step in recipe.steps),
    ]
    return "\n".join(lines) + "\n"
