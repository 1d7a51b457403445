"""Small competitions, and projects made of them without git or DVC."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from outfold.config.params import with_assignments
from outfold.config.writing import params_text
from outfold.project import Project
from outfold.scaffold import default_config

EXAMPLE = Path(__file__).parents[2] / "data/raw"
SMALL = ["budget.preset=quick", "validation.folds=3", "features.search=false", "models.xgboost.use=false"]


def rows(count, seed=0, start=0):
    """`y` follows `a` and `b`, and also whether `code` is odd, which no model finds unaided."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, count))
    code = random.integers(10**6, size=count)
    return pl.DataFrame(
        {
            "id": [f"r{number:04d}" for number in range(start, start + count)],
            "a": a,
            "b": b,
            "code": code,
            "shop": random.choice(list("pqrs"), count),
            "y": 2 * a - b + 2 * (code % 2) - 1 + 0.3 * noise,
        }
    )


def labelled(table, metric):
    y = pl.col("y")
    band = (y > -1).cast(pl.Int64) + (y > 1).cast(pl.Int64)
    targets = {"rmse": y, "qwk": band * 2 + 3, "logloss": band.replace_strict({0: "low", 1: "mid", 2: "top"})}
    return table.with_columns(y=targets.get(metric, (y > 0).cast(pl.Int64)))


def new_project(root, metric="auc", settings=(), train=None, **files):
    project = Project.at(root)
    project.raw.mkdir(parents=True)
    tables = {"train": labelled(rows(300), metric) if train is None else train, "test": rows(60, 1, 1000).drop("y")}
    for name, table in (tables | files).items():
        table.write_csv(project.raw / f"{name}.csv")
    configure(project, metric, *settings)
    return project


def configure(project, metric, *settings):
    project.params.write_text(params_text(default_config(metric, with_assignments({}, [*SMALL, *settings]))))


def write_custom(project, text):
    project.user_code.mkdir(exist_ok=True)
    (project.user_code / "custom.py").write_text(f"import polars as pl\n\n{text}\n")


def metrics(project):
    return json.loads(project.metrics.read_text())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cut_example(folder):
    folder.mkdir(parents=True)
    for path in EXAMPLE.glob("*.csv"):
        count = {"train": 250, "test": 50, "sample_submission": 50}.get(path.stem)
        lines = path.read_text().splitlines(keepends=True)
        (folder / path.name).write_text("".join(lines[: count + 1] if count else lines))
    return folder
