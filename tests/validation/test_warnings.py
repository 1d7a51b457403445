from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from validation.made import dates, folds_of, kinds_of, truth_of

from outfold.validation import adversarial, drift, leak_warnings

TRAIN = 2_000
IS_TEST = np.arange(3_000) >= TRAIN


@pytest.fixture
def columns():
    random = np.random.default_rng(0)
    return {
        "id": np.arange(3_000),
        "size": random.normal(size=3_000),
        "age": random.integers(0, 80, 3_000),
        "city": random.choice(["Oslo", "Lima", "Pune"], 3_000),
        "serial": [f"s{k}" for k in random.permutation(3_000)],
        "opened": dates(random.integers(0, 700, 3_000)),
        "empty": pl.Series([None] * 3_000, dtype=pl.String),
    }


def warnings_of(columns, y, kind="regression"):
    rows, truth = pl.DataFrame(columns), truth_of(y[:TRAIN], kind)
    return leak_warnings(rows, kinds_of(rows), truth, folds_of({}, truth), "id")


def test_drift_ranks_and_measures_shifted_columns(columns):
    columns["size"] = columns["size"] + IS_TEST
    columns["city"] = np.where(IS_TEST, "Bern", columns["city"])
    rows = pl.DataFrame(columns)
    city, size, *others = drift(rows, kinds_of(rows), TRAIN)
    assert (city.column, city.auc, size.column) == ("city", 1, "size")
    assert size.auc == pytest.approx(NormalDist().cdf(0.5**0.5), abs=0.03)
    assert [other.auc for other in others] == pytest.approx([0.5] * 4, abs=0.04)


def test_the_adversary_finds_a_shift_that_no_single_column_shows(columns):
    columns["twin"] = np.where(IS_TEST, -1, 1) * columns["size"]
    rows = pl.DataFrame(columns)
    assert drift(rows, kinds_of(rows), TRAIN)[0].auc < 0.55
    found = adversarial(rows, kinds_of(rows), TRAIN, 0)
    assert found.auc > 0.9 and set(found.columns) == {"size", "twin"}
    assert found == adversarial(rows, kinds_of(rows), TRAIN, 0)


@pytest.mark.parametrize("train_rows", [450, 599])
def test_the_adversary_names_nothing_in_a_wide_random_split(train_rows):
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(600, 300)))
    found = adversarial(rows, kinds_of(rows), train_rows, 0)
    assert found.auc < 0.62 and not found.columns


def test_ordinary_data_raises_no_warning(columns):
    y = columns["size"] + np.random.default_rng(1).normal(0, 0.5, 3_000)
    assert warnings_of(columns, y) == []
    assert warnings_of({name: columns[name] for name in ("id", "age", "city")}, y) == []  # rows that merely coincide


@pytest.mark.parametrize(
    ("kind", "target"),
    [("regression", np.exp), ("binary", lambda size: size > 1), ("multiclass", lambda size: np.floor(size) % 3)],
)
def test_a_column_that_gives_the_target_is_named(columns, kind, target):
    (warning,) = warnings_of(columns, target(columns["size"]), kind)
    assert warning.startswith('"size" alone explains')


def test_copied_rows_are_counted(columns):
    source = np.arange(3_000)
    source[200:400], source[-70:] = np.arange(200), np.arange(500, 570)
    copied = pl.DataFrame(columns)[source].to_dict() | {"id": columns["id"]}
    y = np.random.default_rng(1).normal(size=3_000)
    fold_of = {row: k for k, split in enumerate(folds_of({}, truth_of(y[:TRAIN])).splits) for row in split.valid}
    parted = 2 * sum(fold_of[row] != fold_of[row + 200] for row in range(200))
    across, in_test = warnings_of(copied, y)
    assert across.startswith(f"{parted} of 2,000 training rows") and in_test.startswith("70 of 1,000 test rows")
