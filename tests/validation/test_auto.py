import numpy as np
import polars as pl
import pytest
from validation.made import dates, folds_of, keeps_apart, kinds_of

from outfold.validation import horizon, time_column


def train_first(values, is_test):
    return np.concatenate([values[~is_test], values[is_test]]), int((~is_test).sum())


def assert_looks_ahead(folds, times):
    assert folds.forward
    for split in folds.splits:
        assert np.nanmax(times[split.fit]) < times[split.valid].min()
    assert keeps_apart(folds, folds.units)


@pytest.mark.parametrize(
    ("train", "test", "windows"), [(1_000, 90, [90] * 4), (1_461, 365, [365] * 2), (600, 300, [200] * 2)]
)
def test_windows_are_as_long_as_the_test_where_that_leaves_enough(train, test, windows):
    day = np.arange(train + test)
    folds = folds_of({"id": dates(day)}, train)
    assert_looks_ahead(folds, day)
    assert [len(split.valid) for split in folds.splits] == windows
    assert all(len(split.fit) == split.valid[0] for split in folds.splits)


def test_a_very_short_test_still_validates_enough_rows():
    assert sum(len(split.valid) for split in folds_of({"day": dates(np.arange(1_001))}, 1_000).splits) == 200


def test_months_stay_whole():
    month = np.arange("2015-01", "2019-07", dtype="datetime64[M]").astype("datetime64[us]").repeat(100)
    assert [len(split.valid) for split in folds_of({"month": month}, 4_800).splits] == [600] * 4


@pytest.mark.parametrize(("gap", "left_out"), [(None, 30), (7, 7), (0, 0)])
def test_the_gap_is_the_tests_unless_given(gap, left_out):
    day = np.append(np.arange(600), np.arange(630, 690))
    assert {split.valid[0] - split.fit[-1] - 1 for split in folds_of({"day": dates(day)}, 600, gap=gap).splits} == {
        left_out
    }


def test_the_future_survives_shuffled_missing_and_mistyped_dates():
    day = np.append(np.random.default_rng(0).permutation(1_000), np.arange(1_000, 1_100)).astype(float)
    day[:4] = np.nan, np.nan, -30_000, 20_000
    folds = folds_of({"day": dates(day)}, 1_000)
    assert_looks_ahead(folds, day)
    assert min(len(split.valid) for split in folds.splits) > 50
    assert horizon(pl.DataFrame({"day": dates(day)}), "day", 1_000) <= 102


def test_numbers_are_time_only_when_named():
    rows = pl.DataFrame({"id": np.arange(500), "tick": np.arange(500) * 2})
    assert folds_of(rows.to_dict(), 400).scheme == "stratified"
    assert time_column(rows, kinds_of(rows), 400, None) is None
    assert_looks_ahead(folds_of(rows.to_dict(), 400, time="tick"), np.arange(500))
    assert time_column(rows, kinds_of(rows), 400, "tick") == "tick"
    assert horizon(rows, "tick", 400) == 200


def test_a_named_time_that_test_lacks_is_followed():
    assert_looks_ahead(folds_of({"tick": [*range(400), None, None]}, 400, time="tick"), np.arange(400))


@pytest.mark.parametrize(("test_days", "period"), [(6, 28), (3, 30), (1, 5)])
def test_interleaved_stretches_are_mimicked_in_distance(test_days, period):
    day = np.arange(720 * 12) / 12
    day, train_rows = train_first(day, day % period >= period - test_days)

    def distance(rows, others):
        return np.abs(rows[::7, None] - others).min(axis=1).mean()

    folds = folds_of({"id": dates(day)}, train_rows)
    assert folds.scheme == "time_blocks" and not folds.forward and keeps_apart(folds, folds.units)
    in_folds = np.mean([distance(day[split.valid], day[split.fit]) for split in folds.splits])
    assert 0.7 < in_folds / distance(day[train_rows:], day[:train_rows]) < 1.6


@pytest.mark.parametrize("rows", [40, 300, 5_000])
@pytest.mark.parametrize("test_share", [0.05, 0.35, 0.8])
def test_a_random_split_is_never_taken_for_more(rows, test_share):
    for seed in range(8):
        random = np.random.default_rng(seed)
        columns = {
            "id": [f"row_{k}" for k in range(rows)],
            "moment": dates(random.random(rows) * 700),
            "day": dates(random.integers(0, 700, rows)),
            **{f"key{share}": random.integers(0, rows * share, rows) for share in (0.1, 1, 4, 20)},
        }
        assert folds_of(columns, int(rows * (1 - test_share))).scheme == "stratified"


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("key", lambda key, row: key),
        ("key", lambda key, row: float(key)),
        ("key", lambda key, row: f"patient {key}"),
        ("id", lambda key, row: f"{key:04}_{row}"),
        ("id", lambda key, row: f"scan-{key}-{row}"),
    ],
)
def test_unseen_entities_are_kept_together(name, spell):
    key = np.repeat(np.arange(600), np.random.default_rng(0).choice([1, 1, 1, 2, 4], 600))
    key, train_rows = train_first(key, key % 3 == 0)
    folds = folds_of({name: [spell(int(value), row) for row, value in enumerate(key)]}, train_rows)
    assert keeps_apart(folds, key) and f'"{name}"' in folds.explanation


def test_entities_are_found_in_a_large_table_though_most_have_one_row():
    key = np.repeat(np.arange(30_000), np.random.default_rng(0).choice([1, 2], 30_000, p=[0.9, 0.1]))
    key, train_rows = train_first(key, key % 3 == 0)
    assert keeps_apart(folds_of({"serial": np.arange(len(key)), "key": key}, train_rows), key)


def test_the_coarsest_entity_wins_and_three_make_three_folds():
    row = np.arange(500)
    folds = folds_of({"unit": row // 5, "product": [f"P{k}" for k in row // 100]}, 300)
    assert [split.valid.tolist() for split in folds.splits] == row[:300].reshape(3, 100).tolist()


def test_entities_that_test_continues_are_validated_on_their_last_rows():
    who, visit = np.arange(500) % 100, np.arange(500) // 100
    folds = folds_of({"who": who, "day": dates(who * 10 + visit)}, 400, group="who")
    assert folds.scheme == "last_row" and folds.splits[0].valid.tolist() == list(range(300, 400))
