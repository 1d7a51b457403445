"""Time, memory and test score of `dvc repro` on the planted table.

python benchmarks/scale.py deadline [--rows 5000000] [--seconds 600]    beside a plain five-fold LightGBM
python benchmarks/scale.py growth [--rows 1000000]                      `quick`, on a tenth of the rows and on all
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from planted import write_competition
from sklearn.metrics import roc_auc_score

FOLDS = 5
PATIENCE = 50


@dataclass
class Cost:
    seconds: float = 0.0
    peak: int = 0  # resident bytes of the whole process tree, mapped files included

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.peak / 1e9:6.2f} GB"


def watched(command: list[str], folder: Path) -> dict[str, Cost]:
    """The cost of the command as `all`, after that of each stage that it ran. Memory is sampled every 50 ms."""
    costs, whole = {}, Cost()
    started = sampled = time.perf_counter()
    process = psutil.Popen(command, cwd=folder)
    while process.poll() is None:
        with suppress(psutil.Error):  # one has just ended
            tree = [process, *process.children(recursive=True)]
            held, now = sum(each.memory_info().rss for each in tree), time.perf_counter()
            lines = (each.cmdline() for each in tree)
            stage = next((line[-1] for line in lines if line[1:] and line[-2].endswith("outfold-stage")), "between")
            cost = costs.setdefault(stage, Cost())
            cost.seconds, cost.peak, whole.peak = (
                cost.seconds + now - sampled,
                max(cost.peak, held),
                max(whole.peak, held),
            )
            sampled = now
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    whole.seconds = time.perf_counter() - started
    return costs | {"all": whole}


def scored(submission: Path, answers: pl.DataFrame) -> float:
    both = answers.join(pl.read_csv(submission, schema_overrides={"id": pl.UInt32}), on="id", suffix="_predicted")
    assert len(both) == len(answers)
    return roc_auc_score(both["y"], both["y_predicted"])


def run_outfold(folder: Path, rows: int, *options: str) -> tuple[Cost, pl.DataFrame]:
    answers = write_competition(folder / "data/raw", rows)
    subprocess.run(["outfold", "init", "data/raw", "--metric", "auc", *options], cwd=folder, check=True)
    costs = watched(["dvc", "repro"], folder)
    print(f"\n{rows:,} rows, {' '.join(options)}")
    for name, cost in costs.items():
        print(f"{name:12}{cost}")
    best = roc_auc_score(answers["y"], answers["chance"])
    print(f"test AUC {scored(folder / 'submission.csv', answers):.5f}; the true chances score {best:.5f}\n", flush=True)
    return costs["all"], answers


def plain_lightgbm(seconds: float) -> None:
    """Default settings, native categories and early stopping, on all cores; each fold gets its share of the time."""
    import lightgbm
    from sklearn.model_selection import StratifiedKFold

    deadline = psutil.Process().create_time() + seconds
    train, test = (pl.read_csv(f"data/raw/{name}.csv", try_parse_dates=True) for name in ("train", "test"))
    y, ids, rows = train["y"].to_numpy(), test["id"], pl.concat([train.drop("id", "y"), test.drop("id")])
    categories = [position for position, dtype in enumerate(rows.dtypes) if dtype == pl.String]
    coded = rows.with_columns(pl.col(pl.String).cast(pl.Categorical))
    x, test_x = np.split(coded.select(pl.all().to_physical().cast(pl.Float32)).to_numpy(order="c"), [len(y)])
    del train, test, rows, coded
    everything, predictions = lightgbm.Dataset(x, y, categorical_feature=categories, params={"verbosity": -1}), []
    for fold, (fit, valid) in enumerate(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(x, y)):
        until = time.time() + (deadline - time.time()) / (FOLDS - fold)
        booster = lightgbm.Booster({"objective": "binary", "verbosity": -1}, everything.subset(fit))
        booster.add_valid(everything.subset(valid), "valid")
        losses, reserve = [], 0.0
        while not losses or (time.time() + reserve < until and len(losses) - np.argmin(losses) <= PATIENCE):
            booster.update()
            losses.append(booster.eval_valid()[0][2])
            if len(losses) % 10 == 0:  # predicting the test rows is part of the fold's time
                began = time.time()
                booster.predict(test_x[::200])
                reserve = (time.time() - began) * 200
        predictions.append(booster.predict(test_x, num_iteration=int(np.argmin(losses)) + 1))
        print(f"fold {fold}: {len(losses)} rounds", flush=True)
    pl.DataFrame({"id": ids, "y": np.mean(predictions, axis=0)}).write_csv("plain.csv")


def against_deadline(folder: Path, rows: int, seconds: float) -> None:
    _, answers = run_outfold(folder, rows, "--time-limit", str(seconds))
    cost = watched([sys.executable, str(Path(__file__).resolve()), "plain", "--seconds", str(seconds)], folder)["all"]
    print(f"plain LightGBM {cost}, test AUC {scored(folder / 'plain.csv', answers):.5f}")


def growth(folder: Path, rows: int) -> None:
    small, large = (run_outfold(folder / str(size), size, "--preset", "quick")[0] for size in (rows // 10, rows))
    print(
        f"ten times the rows: {large.seconds / small.seconds:.1f}× the time, {large.peak / small.peak:.1f}× the memory"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["deadline", "growth", "plain"], help="`deadline` runs `plain` by itself")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--folder", type=Path, help="a new folder to keep the projects in; by default a temporary one")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.folder or Path(scratch)
        if given.what == "deadline":
            against_deadline(folder, given.rows or 5_000_000, given.seconds)
        elif given.what == "growth":
            growth(folder, given.rows or 1_000_000)
        else:
            plain_lightgbm(given.seconds)


if __name__ == "__main__":
    main()
