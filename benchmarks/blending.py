"""Time the blenders on simulated models, and hill climbing beside AutoGluon's EnsembleSelection.

    python benchmarks/blending.py [--autogluon PYTHON] [--huge]

PYTHON is an interpreter that has autogluon.core installed.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from outfold.blending import blend
from outfold.blending.panel import Panel
from outfold.blending.scales import shares_of
from outfold.blending.stacking import hill_climb
from outfold.config.blend import BlendConfig
from outfold.config.submission import SubmissionConfig
from outfold.metrics import Judge, find_metric
from outfold.task import Folds, Predictions, Split, Task, Truth

STEPS = 25  # the ensemble size that AutoGluon's weighted ensemble uses
AUTOGLUON = """
import json, sys, time
import numpy as np
from autogluon.core.metrics import get_metric
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

data = np.load(sys.argv[1])
oof, y = list(data["oof"]), data["y"]
start = time.perf_counter()
fitted = EnsembleSelection(int(sys.argv[2]), "binary", get_metric("roc_auc", "binary")).fit(oof, y)
print(json.dumps([time.perf_counter() - start, fitted.weights_.tolist()]))
"""


def simulate(metric, models, rows, outputs):
    """Five families of models, each sharing an error; returns a judge, test's truth and the members."""
    random = np.random.default_rng(0)
    shape = (rows + rows // 2, outputs)
    signal, families = 1.5 * random.normal(size=shape), 0.5 * random.normal(size=(5, *shape))
    if metric == "mae":
        task, y = Task(kind="regression", targets=("y",)), signal + random.laplace(size=shape)
    elif outputs == 1:
        task, y = Task(kind="binary", targets=("y",), classes=("0", "1")), signal + random.logistic(size=shape) > 1
    else:
        task = Task(kind="multiclass", targets=("y",), classes=tuple(map(str, range(outputs))))
        y = (signal + random.gumbel(size=shape)).argmax(axis=1, keepdims=True)
    members = {}
    for at in range(models):
        seen = signal + families[at % 5] + random.uniform(0.1, 1) * random.normal(size=shape)
        seen = seen if metric == "mae" else shares_of(0.85 * seen - 0.9)
        members[f"model{at}"] = Predictions(oof=seen[:rows], test=seen[rows:])
    fold = np.arange(rows) % 5
    splits = tuple(Split(fit=np.flatnonzero(fold != at), valid=np.flatnonzero(fold == at)) for at in range(5))
    truth, future = (Truth(task=task, y=part.astype(float)) for part in (y[:rows], y[rows:]))
    judge = Judge(find_metric(metric), truth, Folds(scheme="kfold", explanation="", splits=splits), SubmissionConfig())
    return judge, future, members


def time_all_blenders(metric, models, rows, outputs):
    judge, _, members = simulate(metric, models, rows, outputs)
    start = time.perf_counter()
    blend(members, judge, BlendConfig(), seed=0)
    print(f"all blenders, {metric}, {models} models x {rows:,} rows x {outputs}: {time.perf_counter() - start:.2f} s")


def race(autogluon):
    judge, future, members = simulate("auc", 20, 100_000, 1)
    start = time.perf_counter()
    ours = hill_climb(Panel(members=members, judge=judge, config=BlendConfig(), seed=0)).predictions.test
    seconds = time.perf_counter() - start
    print(f"hill_climb, with cross-fitting: {seconds:.2f} s, test AUC {judge.metric.score(future, ours):.5f}")
    if not autogluon:
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.npz"
        np.savez(path, oof=[member.oof[:, 0] for member in members.values()], y=judge.truth.y[:, 0].astype(int))
        said = subprocess.check_output([autogluon, "-c", AUTOGLUON, path, str(STEPS)], text=True)
    seconds, weights = json.loads(said.splitlines()[-1])
    theirs = np.tensordot(weights, [member.test for member in members.values()], 1)
    print(f"EnsembleSelection, one fit: {seconds:.2f} s, test AUC {judge.metric.score(future, theirs):.5f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autogluon", help="an interpreter with autogluon.core")
    parser.add_argument("--huge", action="store_true", help="add five million rows")
    options = parser.parse_args()
    cases = [("auc", 20, 110_000, 1), ("mae", 20, 110_000, 1), ("logloss", 12, 40_000, 9), ("auc", 100, 100_000, 1)]
    with threadpool_limits(1):
        for case in cases + [("auc", 10, 5_000_000, 1)] * options.huge:
            time_all_blenders(*case)
        race(options.autogluon)
