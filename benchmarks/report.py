"""Seconds for the whole process of the report stage, and the size of its page.

python benchmarks/report.py [--rows 1000 100000]

Nothing is trained: the twelve members are the signal with noise added, which costs the report the same.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from outfold.config.features import FeatureSet
from outfold.files import write_json
from outfold.members import Member, save_members
from outfold.project import Project
from outfold.search.plan import Plan
from outfold.stages.runner import run_stages
from outfold.task import Predictions

OUTPUTS = {"auc": 1, "rmse": 1, "logloss": 5}
MEMBERS = 12
RUNS = 3


def finished_project(root: Path, metric: str, train_rows: int) -> Project:
    """30 columns, and half as many test rows as training rows."""
    project, random, rows = Project.at(root), np.random.default_rng(0), train_rows * 3 // 2
    numbers = random.normal(size=(rows, 24)).round(4)
    columns = {f"number{k}": pl.Series(values) for k, values in enumerate(numbers.T)}
    columns |= {f"category{k}": "v" + pl.Series(random.integers(3 ** (k + 1), size=rows)).cast(str) for k in range(6)}
    signal = numbers[:, : OUTPUTS[metric]]
    noisy = signal + random.gumbel(size=signal.shape)
    y = {"auc": noisy[:, 0] > 0.5, "rmse": noisy[:, 0], "logloss": noisy.argmax(axis=1)}[metric]
    table = pl.DataFrame(columns | {"y": y}).with_row_index("id")
    project.raw.mkdir(parents=True)
    table[:train_rows].write_csv(project.raw / "train.csv")
    table[train_rows:].drop("y").write_csv(project.raw / "test.csv")
    project.params.write_text(json.dumps({"metric": metric, "models": {"linear": {}}}))
    run_stages(project, ["fingerprint", "prepare"])

    def member() -> Member:
        values = signal + random.normal(0, 0.3, signal.shape)
        if metric != "rmse":
            values = np.exp(values) / (np.exp(values).sum(axis=1, keepdims=True) + (metric == "auc"))
        return Member(Predictions(oof=values[:train_rows], test=values[train_rows:]), {"seconds": 0})

    save_members({f"model{k}": member() for k in range(MEMBERS)}, project.made_by("train"))
    write_json(project.made_by("tune") / "trials.json", {})
    losses = {"fit_loss": 0.5, "valid_loss": 0.6, "constant_loss": 0.7}
    shares = dict.fromkeys(columns, 1 / len(columns))
    plan = Plan(recipe=FeatureSet(), leaves=8, reach=1, fit_seconds=0, probe=None, importance=shares, **losses)
    plan.save(project.made_by("features") / "plan.json")
    run_stages(project, ["blend", "submit"])
    return project


def seconds(project: Project) -> float:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("outfold-stage"), "report"]
    subprocess.run(command, cwd=project.root, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000])
    for rows in parser.parse_args().rows:
        for metric in OUTPUTS:
            with tempfile.TemporaryDirectory() as folder:
                project = finished_project(Path(folder), metric, rows)
                median = statistics.median(seconds(project) for _ in range(RUNS))
                print(f"{rows:>9,} rows  {metric:8}{median:6.2f} s{project.report.stat().st_size / 1e3:6.0f} kB")


if __name__ == "__main__":
    main()
