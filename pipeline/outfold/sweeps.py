"""Sweeps that the user runs by hand."""

import logging
import math
import time
from typing import Any

from optuna.trial import FrozenTrial

from outfold.config.params import Config, load_config
from outfold.errors import OutfoldError, suggestion
from outfold.execution.runner import Runner
from outfold.files import write_json
from outfold.project import Project
from outfold.search.effort import Deadline
from outfold.search.sweep import Sweep, described
from outfold.stages.context import Context
from outfold.stages.runner import run_stages
from outfold.stages.tune import scorer
from outfold.terminal import progress

log = logging.getLogger(__name__)


def tune_by_hand(project: Project, model: str, trials: int | None, seconds: float | None) -> None:
    config = load_config(project.params)
    _check_model(config, model)
    run_stages(project, ["fingerprint", "prepare", "features"], config=config)
    context = Context.between_runs(project, config)
    sweep, deadline = _sweep(context, model), Deadline(time.time() + seconds) if seconds else Deadline()
    ended = len(sweep.trials())
    with (
        Runner(context.dataset, context.store, config.budget) as runner,
        progress("tune", trials and max(trials - ended, 1), deadline) as advance,
    ):

        def on_trial(trial: FrozenTrial) -> None:
            nonlocal ended
            log.info("%s", trial_line(described(ended, trial)))
            ended += 1
            write_json(project.hand_sweeps, {"study": sweep.study_name, "trials": ended})
            advance()

        sweep.run(runner, trials or math.inf, config.tune.batch, deadline, scorer(context), on_trial)
    log.info("%s has %d trials. The next `dvc repro` blends those that finished.", model, ended)


def list_trials(project: Project, model: str) -> list[dict[str, Any]]:
    config = load_config(project.params)
    _check_model(config, model)
    if not (project.made_by("features") / "plan.json").exists():
        return []
    sweep = _sweep(Context.between_runs(project, config), model)
    listed = (described(*pair) for pair in enumerate(sweep.trials()))
    return [{key: value for key, value in trial.items() if key != "candidate"} for trial in listed]


def trial_line(trial: dict[str, Any]) -> str:
    result = trial["state"] if trial["score"] is None else f"{trial['score']:.5f}"
    params = (
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}" for key, value in trial["params"].items()
    )
    return f"{trial['number']:4d}  {result:>10}  {' '.join(params)}"


def _check_model(config: Config, model: str) -> None:
    if model not in config.models:
        raise OutfoldError(f'params.yaml: models has no "{model}"; {suggestion(model, config.models)}')


def _sweep(context: Context, model: str) -> Sweep:
    for entry in context.entries:
        if entry.name == model:
            return Sweep(entry, context.dataset, context.project.sweeps)
    raise OutfoldError(f"params.yaml: models.{model} is not in use on this table; set its `use` to true.")
