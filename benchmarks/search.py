"""The feature search: how fast it screens, whether it finds a planted pair and ratio, and what it makes of noise."""

import json
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from outfold.config.params import load_config
from outfold.execution.runner import Runner
from outfold.project import Project
from outfold.search.effort import Deadline
from outfold.search.probe import Probe, probe_folds
from outfold.search.proposals import Proposer
from outfold.search.screen import Residuals
from outfold.search.selection import Selection
from outfold.stages.context import Context

TEST_ROWS = 30_000


def table(rows: int, columns: int, strength: float) -> tuple[pl.DataFrame, np.ndarray]:
    """Half keys and half numbers; the true log-odds follow a pair of the keys and a ratio of two of the numbers."""
    rng = np.random.default_rng(0)
    keys, numbers = rng.integers(40, size=(columns // 2, rows)), np.exp(rng.normal(size=(columns // 2, rows)))
    odds = strength * (1.2 * rng.normal(size=(40, 40))[keys[3], keys[7]] + 0.8 * np.log(numbers[2] / numbers[5]))
    frame = pl.DataFrame(
        {"id": np.arange(rows), "y": (odds + rng.logistic(size=rows) > 0).astype(int)}
        | {f"key{k}": "level " + pl.Series(codes).cast(pl.String) for k, codes in enumerate(keys)}
        | {f"number{k}": values.round(4) for k, values in enumerate(numbers)}
    )
    return frame, odds


def project_of(frame: pl.DataFrame, folder: Path, seconds: int) -> Project:
    given, root = folder / "given", folder / "project"
    given.mkdir(parents=True)
    root.mkdir()
    frame[:-TEST_ROWS].write_csv(given / "train.csv")
    frame[-TEST_ROWS:].drop("y").write_csv(given / "test.csv")
    call(root, "outfold", "init", str(given), "--metric", "auc", "--time-limit", str(seconds))
    return Project.at(root)


def call(root: Path, *command: str) -> None:
    subprocess.run(command, cwd=root, check=True, capture_output=True)


def screening(rows: int, folder: Path) -> None:
    """Proposing, computing and scoring the candidates all count; the probe that they are scored against does not."""
    project = project_of(table(rows + TEST_ROWS, 40, 1)[0], folder, 60)
    call(project.root, "dvc", "repro", "prepare")
    context = Context(project=project, config=load_config(project.params), out=folder, started=time.time())
    bench = context.source.workbench().hiding(["id"])
    dataset = context.source.dataset({"default": bench})
    with Runner(dataset, context.store, context.config.budget) as runner:
        probe = Probe(runner, probe_folds(dataset.folds), None, 20)
        probe.leaves = 8
        outcome = probe.on(dataset, range(len(dataset.folds.splits)))

    def screen() -> int:
        selection = Selection(Residuals.of(outcome), 2_000, Deadline())
        selection.run(Proposer(bench, outcome), None, dataset.heads.each[0])
        return selection.screened

    start = time.perf_counter()
    count, seconds = screen(), time.perf_counter() - start
    tracemalloc.start()
    screen()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{rows:,} rows: {count} candidates in {seconds:.2f} s, {count / seconds:.0f} a second, {megabytes:.0f} MB")


def whole_run(name: str, rows: int, columns: int, strength: float, seconds: int, folder: Path) -> None:
    frame, odds = table(rows + TEST_ROWS, columns, strength)
    project = project_of(frame, folder, seconds)
    start = time.perf_counter()
    call(project.root, "dvc", "repro")
    took, y = time.perf_counter() - start, frame["y"][-TEST_ROWS:]
    cv, test = json.loads(project.metrics.read_text())["cv"], roc_auc_score(y, pl.read_csv(project.submission)["y"])
    print(f"{name}: cv {cv:.4f}, test {test:.4f}, ideal {roc_auc_score(y, odds[-TEST_ROWS:]):.4f}, in {took:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for size in (20_000, 200_000):
            screening(size, Path(temporary, str(size)))
        whole_run("planted, 60,000 rows", 60_000, 20, 1, 40, Path(temporary, "planted"))
        whole_run("noise, 5,000 rows", 5_000, 50, 0, 30, Path(temporary, "noise"))
