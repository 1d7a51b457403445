"""Generated competitions, awkward ones among them, end in a submission that a host would take."""

import csv

import numpy as np
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from projects import make_project, run, scores

LABELS = [("0", "1", "2"), ("None", "Mild", "NA"), ("007", "07", "7.0"), ("<b>", "a, b", 'say "é"')]
METRICS = ["auc", "f1", "accuracy", "logloss", "qwk", "rmse", "rmsle", "mae"]
IDS = [str, lambda row: f"{row:05d}", lambda row: f"id-{row * 7919 % 1009}"]
COLUMNS = {
    "number": lambda random, count: random.normal(size=count).round(2),
    "extreme": lambda random, count: random.choice(["1e39", "-inf", "0", "2.5"], count),
    "constant": lambda random, count: ["7"] * count,
    "empty": lambda random, count: [""] * count,
    "flag": lambda random, count: random.choice(["True", "False"], count),
    "level": lambda random, count: random.choice(list("abcdef"), count),
    "a level a row": lambda random, count: [f"u{row}" for row in random.permutation(count)],
    "new in test": lambda random, count: [f"batch{row // 4}" for row in range(count)],
    "date": lambda random, count: np.datetime64("2021-01-01") + random.integers(0, 500, count).astype("m8[D]"),
    "future": lambda random, count: np.datetime64("2021-01-01") + np.arange(count).astype("m8[D]"),
    "code": lambda random, count: [f"{'AB'[n % 2]}/{n}/{'PSS'[n % 3]}" for n in random.integers(0, 90, count)],
    "text": lambda random, count: [" ".join(random.choice(["good", "bad", "very", "not"], 9)) for _ in range(count)],
}


def target_cells(metric, labels, random, count):
    if metric in ("rmse", "rmsle", "mae"):
        return random.gamma(2, size=count).round(3).astype(str)
    classes = {"auc": labels[:2], "f1": labels[:2], "qwk": LABELS[0]}.get(metric, labels)
    # Every class is in train, though the last may be rarer than the folds.
    return [*classes, *random.choice(classes[: random.integers(2, 4)], count - len(classes))]


@settings(max_examples=20, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(
    metric=st.sampled_from(METRICS),
    labels=st.sampled_from(LABELS),
    spell_id=st.sampled_from(IDS),
    kinds=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5, unique=True),
    train_rows=st.sampled_from([40, 12, 90]),
    test_rows=st.sampled_from([15, 1]),
    gaps=st.sampled_from([0, 0.3]),
    seed=st.integers(0, 1000),
)
def test_ends_in_a_valid_submission(
    tmp_path_factory, metric, labels, spell_id, kinds, train_rows, test_rows, gaps, seed
):
    random, count = np.random.default_rng(seed), train_rows + test_rows
    columns = {kind: np.asarray(COLUMNS[kind](random, count)).astype(str) for kind in kinds}
    rows = pl.DataFrame(
        {"id": [spell_id(row) for row in range(count)]}
        | {kind: np.where(random.random(count) < gaps, "", cells) for kind, cells in columns.items()}
    )
    train = rows[:train_rows].with_columns(y=pl.Series(target_cells(metric, labels, random, train_rows))).sort("y")
    outputs = sorted(set(train["y"])) if metric == "logloss" else ["y"]
    filler = "0.5" if metric in ("auc", "logloss") else train["y"][0]
    sample = rows[train_rows:].reverse().select("id", **dict.fromkeys(outputs, pl.lit(filler)))
    models = {name: {"use": "auto"} for name in ("lightgbm", "linear", "xgboost")}
    project = make_project(tmp_path_factory.mktemp("generated"), metric=metric, models=models, features={}, data={})
    for name, table in {"train": train, "test": rows[train_rows:], "sample_submission": sample}.items():
        table.write_csv(project.raw / f"{name}.csv")

    header, *cells = csv.reader(run(project).decode().splitlines())
    submission = pl.DataFrame(cells, header, orient="row")
    assert submission.columns == sample.columns
    assert submission["id"].equals(sample["id"])
    assert np.isfinite(scores(project)["cv"])
    if metric in ("f1", "accuracy", "qwk"):
        assert set(submission["y"]) <= set(train["y"])
        return
    numbers = submission.drop("id").cast(float).to_numpy()
    assert np.isfinite(numbers).all() and numbers.min() >= 0
    if metric == "logloss":
        np.testing.assert_allclose(numbers.sum(axis=1), 1, atol=1e-3)
