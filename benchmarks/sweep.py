"""outfold's sweep beside a plain 50-trial Optuna loop over `lightgbm.cv`: same space, folds, columns and cores.

python benchmarks/sweep.py FOLDER:METRIC ... [--seeds 0 1 2]

The plain loop sets the goal, its best cross-validated loss plus one standard error over the folds. The sweep gets a
third of the loop's time, out of which it also pays for reading the files and for the probe that sizes its starts.
"""

import argparse
import math
import tempfile
import time
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import optuna
import scipy.optimize  # noqa: F401 - the sweep would import it on the clock

from outfold.config.features import DEFAULT_SET
from outfold.config.params import parse_config
from outfold.execution.dataset import Dataset
from outfold.execution.machine import cores
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.models.boosting import MOST_NATIVE_LEVELS
from outfold.project import Project
from outfold.search.effort import Deadline
from outfold.search.sweep import TRIAL_RATE, Sweep
from outfold.stages.context import Context
from outfold.stages.runner import run_stages
from outfold.stages.tune import scorer

TRIALS = 50
# `lightgbm.cv` takes one matrix for all folds, so neither side gets features that are fitted inside a fold.
SETTINGS = {"features": {"automatic": False, "search": False}, "models": {"lightgbm": {}}}


def plain_loop(dataset: Dataset, space: dict[str, Any], seed: int) -> tuple[float, float]:
    """The best trial's mean loss over the folds, and its standard error."""
    table, folds = dataset.tables[DEFAULT_SET], [(split.fit, split.valid) for split in dataset.folds.splits]
    categories = [place for place, column in enumerate(table.columns) if 3 < column.levels <= MOST_NATIVE_LEVELS]
    fixed = {"learning_rate": TRIAL_RATE, "bagging_freq": 1, "feature_pre_filter": False, "verbosity": -1}
    fixed |= {"num_threads": cores(), "seed": seed}
    x = table.values[: dataset.train_rows]
    heads = [
        (head, lightgbm.Dataset(x, head.y, weight=dataset.weights, categorical_feature=categories, free_raw_data=False))
        for head in dataset.heads.each
    ]
    study, found = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)), []
    for _ in range(TRIALS):
        trial, each = study.ask(space), []
        for head, rows in heads:
            task = {"objective": head.objective, "num_class": head.outputs, "alpha": head.quantile}
            stop = lightgbm.early_stopping(50, verbose=False)
            means, spreads = lightgbm.cv(fixed | task | trial.params, rows, 5000, folds, callbacks=[stop]).values()
            # outfold's quantile loss is twice LightGBM's, so that the median's is the absolute error.
            each.append(np.array([means[-1], spreads[-1]]) * (2 if head.objective == "quantile" else 1))
        loss, spread = np.mean(each, axis=0)
        study.tell(trial, loss)
        found.append((loss, spread / math.sqrt(len(folds) - 1)))
    return min(found)


def mean_over_folds(outcome: Outcome) -> float:
    """As `lightgbm.cv` averages."""
    dataset = outcome.dataset
    losses = [
        head.take(split.valid).loss(
            made.oof[split.valid], None if dataset.weights is None else dataset.weights[split.valid]
        )
        for head, made in zip(dataset.heads.each, outcome.heads, strict=True)
        for split in dataset.folds.splits
    ]
    return float(np.mean(losses))


def measure(folder: Path, metric: str, seed: int, scratch: Path) -> dict[str, float]:
    project, config = Project.at(scratch, raw=folder), parse_config({"metric": metric, "seed": seed, **SETTINGS})
    started = time.time()
    run_stages(project, ["fingerprint", "prepare", "features"], config=config)
    context = Context(project=project, config=config, out=scratch, started=started)
    sweep = Sweep(context.entries[0], context.dataset, project.sweeps)
    preparing, started = time.time() - started, time.time()

    best, error = plain_loop(context.dataset, sweep.space, seed)
    plain_seconds, started = time.time() - started, time.time() - preparing

    score, ended = scorer(context), []

    def noted(outcome: Outcome) -> float:
        value = score(outcome)
        ended.append((time.time() - started, mean_over_folds(outcome)))
        return value

    with Runner(context.dataset, context.store, config.budget) as runner:
        sweep.run(runner, math.inf, config.tune.batch, Deadline(started + plain_seconds / 3), noted)
    ours = min((loss for seconds, loss in ended if seconds <= plain_seconds / 3), default=math.inf)
    reached = min((seconds for seconds, loss in ended if loss <= best + error), default=math.inf)
    return {
        "loop's seconds": plain_seconds,
        "loop's loss": best,
        "standard error": error,
        "sweep's loss": ours,
        "errors behind": (ours - best) / error,
        "time to goal": reached / plain_seconds,
        "trials": len(sweep.trials()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("competitions", nargs="+", metavar="FOLDER:METRIC")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    given, holds = parser.parse_args(), True
    for competition in given.competitions:
        folder, _, metric = competition.rpartition(":")
        rows = {}
        for seed in given.seeds:
            with tempfile.TemporaryDirectory() as scratch:
                rows[f"seed {seed}"] = figures = measure(Path(folder).resolve(), metric, seed, Path(scratch))
        rows["median"] = {name: float(np.median([row[name] for row in rows.values()])) for name in figures}
        print(f"{Path(folder).name:24}", *(f"{name:>15}" for name in figures))
        for label, row in rows.items():
            print(f"{label:24}", *(f"{value:15.4g}" for value in row.values()), flush=True)
        holds &= rows["median"]["time to goal"] <= 1 / 3
    print("Within one standard error in a third of the time:", "yes" if holds else "no")
    raise SystemExit(not holds)


if __name__ == "__main__":
    main()
