"""Small made-up competitions as projects, and the ways to run them."""

import json
import subprocess

import numpy as np
import polars as pl

from outfold.config.params import load_config
from outfold.project import Project
from outfold.stages.context import Context
from outfold.stages.runner import run_stages

TO_FEATURES = ["fingerprint", "prepare", "features"]
TO_SUBMISSION = [*TO_FEATURES, "tune", "train", "blend", "submit"]
LEAST_WORK = {
    "metric": "auc",
    "budget": {"preset": "quick"},
    "validation": {"folds": 3},
    "features": {"search": False},
    "models": {"linear": {}},
}


def loans(count=400, seed=0):
    """`risk` is the noiseless signal, from which each test makes its target."""
    random = np.random.default_rng(seed)
    rows = pl.DataFrame(
        {
            "id": np.arange(count),
            "debt": random.normal(size=count).round(3),
            "income": random.normal(size=count).round(3),
            "noise": random.normal(size=count).round(3),
            "branch": random.choice(["north", "south", "east", "west", "harbour"], count),
        }
    )
    risk = 1.5 * pl.col("debt") - pl.col("income") + (pl.col("branch") == "harbour")
    return rows.with_columns(risk=risk, noise=pl.when(pl.col("id") % 9 > 0).then("noise"))


def defaults(count=400, seed=0):
    rows = loans(count, seed)
    chance = pl.Series(np.random.default_rng(seed + 1).normal(0, 0.7, count))
    return rows.with_columns(y=(pl.col("risk") + chance > 0).cast(int)).drop("risk")


def write_competition(folder, rows, targets=("y",)):
    """The last quarter of the rows is the test."""
    folder.mkdir(parents=True, exist_ok=True)
    train, test = rows[: -(len(rows) // 4)], rows[-(len(rows) // 4) :]
    train.write_csv(folder / "train.csv")
    test.drop(targets).write_csv(folder / "test.csv")
    return folder


def make_project(root, rows=None, targets=("y",), **settings):
    project = Project.at(root)
    write_competition(project.raw, defaults() if rows is None else rows, targets)
    project.params.write_text(json.dumps(LEAST_WORK | {"data": {"target": list(targets)}} | settings))
    return project


def change(project, **settings):
    project.params.write_text(json.dumps(json.loads(project.params.read_text()) | settings))


def write_custom(project, text, name="custom"):
    project.user_code.mkdir(exist_ok=True)
    (project.user_code / f"{name}.py").write_text(text)


def run(project):
    """The submission's bytes."""
    run_stages(project, TO_SUBMISSION)
    return project.submission.read_bytes()


def dataset_of(project):
    run_stages(project, TO_FEATURES)
    return Context(project=project, config=load_config(project.params), out=project.state, started=0).dataset


def scores(project):
    return json.loads(project.metrics.read_text())


def stored(project):
    """A fold that is fitted again gets a new inode."""
    return {(path.name, path.stat().st_ino) for path in project.store.glob("*.npz")}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def command(folder, *words, **options):
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=300, check=False, **options)


def succeeds(folder, *words):
    done = command(folder, *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
