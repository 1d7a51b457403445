"""`dvc repro`, the commands and the Python API, each with one small LightGBM, so that their own costs show.

python benchmarks/commands.py

A whole run is raced against a plain script that reads the same files and fits as many trees. Start-up is set aside by
taking the difference between a small table and a large one.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from planted import write_competition
from ruamel.yaml import YAML
from timing import MOST_RATIO

SMALL, LARGE = 1_000, 100_000
FOLDS, ROUNDS = 4, 300
PARAMS = {"rounds": ROUNDS, "learning_rate": 0.02, "num_leaves": 31, "feature_fraction": 1.0, "min_data_in_leaf": 20}
MODELS = {"lightgbm": {"use": True, "params": PARAMS}, "xgboost": {"use": False}, "linear": {"use": False}}
SETTINGS = {"validation": {"folds": FOLDS}, "features": {"search": False, "variety": False}, "models": MODELS}
PLAIN = f"""
import lightgbm, pandas as pd
from sklearn.model_selection import StratifiedKFold
train, test = (pd.read_csv(f"data/raw/{{name}}.csv", index_col="id") for name in ("train", "test"))
y, rows = train.pop("y"), pd.concat([train, test])
rows["day"] = pd.to_datetime(rows["day"]).astype("int64")
rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude=["number", "bool"]), "category"))
train, test, total = rows[: len(y)], rows[len(y) :], 0
for fit, valid in StratifiedKFold({FOLDS}, shuffle=True).split(train, y):
    model = lightgbm.LGBMClassifier(n_estimators={ROUNDS}, learning_rate=0.02, verbose=-1)
    model.fit(train.iloc[fit], y.iloc[fit]).predict_proba(train.iloc[valid])
    total += model.predict_proba(test)[:, 1] / {FOLDS}
pd.Series(total, test.index, name="y").to_csv("plain.csv")
"""
API = f"import outfold; outfold.run('data/raw', metric='auc', preset='quick', settings={SETTINGS})"
WHOLE_RUNS = ("dvc repro", "outfold run", "outfold.run()")
COMMANDS = {
    "dvc repro": ["dvc", "repro"],
    "dvc repro, unchanged": ["dvc", "repro"],
    "outfold run": ["outfold", "run"],
    "outfold.run()": [sys.executable, "-c", API],
    "a plain script": [sys.executable, "-c", PLAIN],
    "outfold --help": ["outfold", "--help"],
    "outfold check": ["outfold", "check"],
    "outfold compare": ["outfold", "compare", "blend", "lightgbm"],
    "outfold try": ["outfold", "try"],
    "outfold blend": ["outfold", "blend", "submission.csv", "plain.csv"],
    "outfold trials": ["outfold", "trials", "lightgbm"],
    "outfold predict": ["outfold", "predict", "data/raw/test.csv", "--output", "again.csv"],
    "outfold export": ["outfold", "export", "exported"],
    "outfold import": ["outfold", "import", "exported"],
    "outfold keep": ["outfold", "keep", "kept"],
    "outfold clean": ["outfold", "clean"],
}


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started


def times_on(rows, folder):
    write_competition(folder / "data/raw", rows)
    times = {"outfold init": timed(["outfold", "init", "data/raw", "--metric", "auc", "--preset", "quick"], folder)}
    yaml, params = YAML(), folder / "params.yaml"
    yaml.dump(dict(yaml.load(params)) | SETTINGS, params)
    for name, command in COMMANDS.items():
        if name == "outfold run":
            shutil.rmtree(folder / "state")
        times[name] = timed(command, folder)
    return times


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (times_on(rows, Path(folder) / str(rows)) for rows in (SMALL, LARGE))
    plain = large["a plain script"] - small["a plain script"]
    ratios = {name: (large[name] - small[name]) / plain for name in WHOLE_RUNS}
    print(f"{'rows':24}{SMALL:10,}{LARGE:10,}")
    for name in small:
        print(
            f"{name:24}{small[name]:8.2f} s{large[name]:8.2f} s" + (f"{ratios[name]:6.2f}×" if name in ratios else "")
        )
    sys.exit(max(ratios.values()) > MOST_RATIO)


if __name__ == "__main__":
    main()
