import zipfile
from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError
from validation.made import dates, folds_of, keeps_apart, truth_of

from outfold.config.validation import Scheme, ValidationConfig
from outfold.errors import OutfoldError
from outfold.validation import fold_numbers, load_folds, save_folds, seal_rows

DAY, SHOP = np.arange(400) // 4, np.arange(400) % 20
PANEL = {"day": dates(DAY), "shop": SHOP, "fold": np.arange(400) % 3}


def panel_folds(scheme, **settings):
    column = "fold" if scheme == "column" else None
    return folds_of(PANEL, 320, scheme=scheme, group="shop", column=column, **settings)


@pytest.mark.parametrize("scheme", get_args(Scheme))
def test_every_scheme_keeps_the_contract(scheme, tmp_path):
    folds = panel_folds(scheme, repeats=2)
    for split in folds.splits:
        assert not set(split.fit) & set(split.valid)
        for part in (split.fit, split.valid):
            assert part.dtype == np.int32 and (np.diff(part) > 0).all() and 0 <= part[0] <= part[-1] < 320
    assert (fold_numbers(folds, 320) >= 0).sum() == sum(len(split.valid) for split in folds.splits)
    assert "\n" not in folds.explanation

    save_folds(folds, tmp_path / "first")
    save_folds(panel_folds(scheme, repeats=2), tmp_path / "again")
    loaded = load_folds(tmp_path / "first")
    save_folds(loaded, tmp_path / "loaded")
    for name in ("folds.npz", "folds.json"):
        assert len({(folder / name).read_bytes() for folder in tmp_path.iterdir()}) == 1
    assert np.array_equal(fold_numbers(loaded, 320), fold_numbers(folds, 320))
    with zipfile.ZipFile(tmp_path / "first" / "folds.npz") as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


@pytest.mark.parametrize(("rows", "count"), [(5, 5), (2_999, 8), (3_000, 5), (30_000, 4)])
def test_larger_tables_get_fewer_folds(rows, count):
    assert len(folds_of({}, rows).splits) == count


def test_sorted_and_rare_classes_spread_evenly():
    y = np.repeat([0, 1, 2, 3], [500, 96, 3, 1])
    fold = fold_numbers(folds_of({}, truth_of(y, "multiclass")), 600)[:, 0]
    for rows in (fold, *(fold[y == label] for label in range(4))):
        assert np.ptp(np.bincount(rows, minlength=8)) <= 1


def test_regression_folds_have_closer_means_than_shuffled_ones():
    y = np.sort(np.random.default_rng(0).normal(size=800))
    spread = {
        scheme: np.std([y[split.valid].mean() for split in folds_of({}, truth_of(y), scheme=scheme).splits])
        for scheme in ("auto", "kfold")
    }
    assert spread["auto"] < spread["kfold"] / 3


@pytest.mark.parametrize("labels", [4, 80])
def test_the_rarest_label_reaches_every_fold(labels):
    y = np.random.default_rng(0).random((800, labels)) < 0.3
    y[:, 2] = np.arange(800) < 16
    assert all(1 <= y[split.valid, 2].sum() <= 3 for split in folds_of({}, truth_of(y, "multilabel"), folds=8).splits)


@pytest.mark.parametrize("groups", [60, 3_000])
def test_grouped_folds_balance_sizes_and_classes(groups):
    random = np.random.default_rng(0)
    key = np.repeat(np.arange(groups), random.integers(5, 15, groups))
    y = (key % 6 == 0).astype(int)
    folds = folds_of({"key": key}, truth_of(y, "binary"), group="key", folds=5)
    assert keeps_apart(folds, key)
    assert np.allclose([len(split.valid) for split in folds.splits], len(key) / 5, rtol=0.1)
    assert np.allclose([y[split.valid].mean() for split in folds.splits], y.mean(), atol=0.05)


@pytest.mark.parametrize("scheme", ["repeated", "grouped", "time_blocks"])
def test_repeats_and_seeds_draw_other_folds(scheme):
    first, second = fold_numbers(panel_folds(scheme, repeats=2), 320).T
    other_seed = fold_numbers(panel_folds(scheme, seed=1), 320)[:, 0]
    assert first.min() == 0 and len(set(zip(first, second, strict=True))) > 8 and (first != other_seed).any()


def test_last_row_follows_time_and_spares_lone_rows():
    columns = {"who": list("aabbbca"), "when": [2, 1, 5, 9, 7, 3, 4]}
    (split,) = folds_of(columns, 6, scheme="last_row", group="who", time="when").splits
    assert split.valid.tolist() == [0, 3] and split.fit.tolist() == [1, 2, 4, 5]
    earlier, _ = folds_of(columns, 6, scheme="last_row", group="who", time="when", folds=2).splits
    assert earlier.valid.tolist() == [4] and earlier.fit.tolist() == [1, 2, 5]


@pytest.mark.parametrize("labels", [[7, 3, -1, None, 7, 3], ["b", "a", "-1", None, "b", "a"]])
def test_own_column_leaves_marked_rows_to_training(labels):
    assert fold_numbers(folds_of({"mine": labels}, 6, column="mine"), 6)[:, 0].tolist() == [1, 0, -1, -1, 1, 0]


def test_holdout_resembles_test():
    (late,) = folds_of(PANEL, 320, scheme="holdout", holdout=0.25, gap=5).splits
    assert len(late.valid) == 80 and DAY[late.valid].min() - DAY[late.fit].max() == 6
    by_shop = folds_of({"shop": SHOP}, 320, scheme="holdout", group="shop")
    assert keeps_apart(by_shop, SHOP) and len(by_shop.splits[0].valid) == 64


def test_sealed_rows_resemble_test():
    assert folds_of(PANEL, 320, using=seal_rows, sealed=0.1).tolist() == list(range(288, 320))
    entity = np.arange(400) // 10
    assert set(np.bincount(entity[folds_of({"entity": entity}, 320, using=seal_rows, sealed=0.25)])) == {0, 10}
    y = np.repeat([0, 1], [300, 20])
    assert np.bincount(y[folds_of({}, truth_of(y, "binary"), using=seal_rows, sealed=0.2)]).tolist() == [60, 4]


@pytest.mark.parametrize(
    ("columns", "settings", "cause"),
    [
        ({}, {"folds": 321}, "validation.folds is 321.*320 rows"),
        (PANEL, {"scheme": "grouped", "group": "shop", "folds": 21}, '20 groups in "shop"'),
        ({"one": np.ones(400)}, {"group": "one"}, '2 groups in "one"'),
        ({}, {"scheme": "grouped"}, "data.group"),
        ({}, {"scheme": "last_row"}, "data.group"),
        ({"who": np.arange(400)}, {"scheme": "last_row", "group": "who"}, 'No group of "who"'),
        ({}, {"scheme": "forward"}, "data.time"),
        ({"word": ["a"] * 400}, {"time": "word"}, "neither dates nor numbers"),
        (PANEL, {"gap": 500}, "validation.gap is 500"),
        (PANEL, {"folds": 80}, "80 different times"),
        ({"mine": np.ones(400)}, {"column": "mine"}, "1 different fold labels"),
        ({}, {"scheme": "holdout", "holdout": 1e-9}, "no rows to validate"),
        ({}, {"using": seal_rows, "sealed": 0.001}, "too few to score"),
        ({"lot": np.arange(400) // 110}, {"using": seal_rows, "sealed": 0.2, "group": "lot"}, "leaves 2 groups"),
    ],
)
def test_folds_that_cannot_be_made_are_refused_with_the_cause(columns, settings, cause):
    with pytest.raises(OutfoldError, match=cause):
        folds_of(columns, 320, **settings)


def test_a_fold_with_nothing_to_learn_is_refused():
    with pytest.raises(OutfoldError, match='single value of "y0"'):
        folds_of({"shop": SHOP}, truth_of(SHOP == 3, "binary"), group="shop")


def test_leave_one_out_is_refused_on_a_large_table():
    with pytest.raises(OutfoldError, match="2,001 times"):
        folds_of({}, 2_001, scheme="leave_one_out")


@pytest.mark.parametrize("settings", [{"scheme": "column"}, {"scheme": "kfold", "column": "mine"}])
def test_a_fold_column_needs_its_scheme(settings):
    with pytest.raises(ValidationError, match="column"):
        ValidationConfig(**settings)


def test_many_targets_get_few_folds():
    y = np.random.default_rng(0).random((800, 80)) < 0.3
    assert len(folds_of({}, truth_of(y, "multilabel")).splits) == 3
