"""Optuna's share of the budget, and the list of every trial on these features, those run by hand included."""

import math
from collections.abc import Callable
from typing import Any

from outfold.config.submission import SubmissionConfig
from outfold.digests import digest
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.files import write_json
from outfold.metrics import Judge, find_metric
from outfold.search.effort import effort_for
from outfold.search.portfolio import Entry
from outfold.stages.context import Context
from outfold.terminal import progress

# What each family gains from tuning; a model with a `space` of the user's counts as the MLP does.
GAINS = {"lightgbm": 6, "mlp": 3, "xgboost": 2, "catboost": 1}
# Under a time limit, tuning starts only if the probe could be run this many times in the time left.
PROBES_FOR_THE_PORTFOLIO = 250
SHARE = 0.3
FEWEST_TRIALS = 4


def run(context: Context) -> None:
    listed: dict[str, list[dict[str, Any]]] = {}
    shares = _shares(context)
    if shares or context.project.sweeps.exists():
        from outfold.search.sweep import Sweep, described

        sweeps = {entry.name: Sweep(entry, context.dataset, context.project.sweeps) for entry in context.entries}
        _run_sweeps(context, [(sweeps[name], trials) for name, trials in shares.items()])
        found = {name: sweep.trials() for name, sweep in sweeps.items()}
        listed = {name: [described(*pair) for pair in enumerate(trials)] for name, trials in found.items() if trials}
    write_json(context.out / "trials.json", listed)


def _shares(context: Context) -> dict[str, int]:
    """Each model's trials; a share too small to get past the starting configurations goes to the others."""
    budget, total = context.config.budget, context.config.tune.trials
    if total is None and budget.time_limit:
        probe_seconds = context.plan.fit_seconds * len(context.prepared.folds.splits)
        roomy = budget.time_limit >= 100 and budget.time_limit > PROBES_FOR_THE_PORTFOLIO * probe_seconds / 2
        total = int(min(budget.time_limit / 4, 1000)) * roomy
    total = effort_for(budget).trials if total is None else total
    if not total:
        return {}
    gains = {entry.name: gain for entry in context.entries if (gain := _gain(entry))}
    while len(gains) > 1 and total * min(gains.values()) < FEWEST_TRIALS * sum(gains.values()):
        del gains[min(gains, key=gains.__getitem__)]
    ends = [round(total * sum(list(gains.values())[:k]) / sum(gains.values())) for k in range(len(gains) + 1) if gains]
    return {name: ends[k + 1] - ends[k] for k, name in enumerate(gains)}


def _gain(entry: Entry) -> int:
    return 3 if entry.model.space else 0 if entry.required else GAINS.get(entry.family, 0)


def _run_sweeps(context: Context, wanted: list[tuple[Any, int]]) -> None:
    config, deadline = context.config, context.deadline.share(SHARE)
    # A time limit's tuning is done once. Otherwise each rerun would add trials, and change the submission.
    done = (
        context.project.plans / f"tuned-{digest([(s.study_name, n) for s, n in wanted], config.budget.time_limit)}.json"
    )
    if not wanted or (deadline.exists and done.exists() and context.project.sweeps.exists()):
        return
    left = sum(trials for _, trials in wanted)
    with Runner(context.dataset, context.store, config.budget) as runner, progress("tune", left, deadline) as advance:
        for sweep, trials in wanted:
            own = deadline.share(trials / left)
            sweep.run(runner, trials, config.tune.batch, own, scorer(context), lambda _: advance())
            left -= trials
    write_json(done, True)


def scorer(context: Context) -> Callable[[Outcome], float]:
    """A trial's score in the metric's own units."""
    prepared = context.prepared
    judge = Judge(find_metric(context.config.metric), prepared.truth, prepared.folds, SubmissionConfig())

    def score(outcome: Outcome) -> float:
        value = judge.score(prepared.own(outcome.predictions))
        return value if math.isfinite(value) else 0.0

    return score
