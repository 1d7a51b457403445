"""Codes, counts and target encodings against independent references."""

import category_encoders as ce
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import TargetEncoder

import outfold_features as of
from outfold_features.codes import combine_codes, densify, key_codes

rng = np.random.default_rng(0)
SHOPS = pd.DataFrame({"shop": rng.integers(60, size=300).astype(str)})
LATER = pd.DataFrame({"shop": np.arange(70).astype(str)})
SALES = rng.normal(size=300)


@pytest.mark.parametrize("bound", [50, 10**9, 2**62])
def test_densify_agrees_with_numpy(bound):
    values = np.random.default_rng(0).integers(bound, size=40).repeat(2)
    codes, seen = densify(values, bound)
    assert [seen.tolist(), codes.tolist()] == [part.tolist() for part in np.unique(values, return_inverse=True)]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([5, None, -3, 5]),
        pl.Series([2**63 - 1, None, -(2**63), 2**63 - 1]),
        pl.Series([0.0, np.nan, -np.inf, -0.0]),
        pl.Series([True, None, False, True]),
        pl.Series(["b", None, "", "b"]),
        pl.Series(["b", None, "a", "b"], dtype=pl.Categorical),
        pl.Series(["a", None, "z", "a"], dtype=pl.Enum(["z", "unused", "a"])),
        pl.Series([9, None, 3, 9], dtype=pl.Date),
    ],
)
def test_any_type_is_a_key(column):
    frame = column.to_frame("key")
    codes, n = key_codes(frame, ["key"])
    assert (codes.tolist(), n) == ([2, 0, 1, 2], 3)
    assert of.Count().fit(frame).transform(frame[[2, 0, 1]])["count(key)"].to_list() == [1, 2, 1]


@pytest.mark.parametrize("labels", [None, ["low", "high"], [10, 20]])
def test_pandas_categories_keep_their_order(labels):
    frame = pd.DataFrame({"a": pd.cut([11, 3, np.nan], [2, 10, 20], labels=labels)})
    assert_allclose(of.Ordinal().fit_transform(frame)["ordinal(a)"], [1, 0, np.nan])


def test_narrow_codes_combine_without_overflow():
    codes, n = combine_codes(np.array([100, 0, 100], np.int8), 101, np.array([99, 5, 99], np.int8), 100)
    assert (codes.tolist(), n) == ([1, 0, 1], 2)


def test_an_unseen_pair_of_seen_levels_counts_zero():
    step = of.Count([["a", "b"], "a"]).fit(pl.DataFrame({"a": [1, 1, 2, None], "b": list("xxyx")}))
    made = step.transform(pl.DataFrame({"b": list("xyxxq"), "a": [1.0, 1.0, None, 1.5, 2.0]}))
    assert made.to_dict(as_series=False) == {"count(a,b)": [2, 0, 1, 0, 0], "count(a)": [2, 2, 1, 0, 1]}


@pytest.mark.parametrize(
    ("ours", "theirs", "y"),
    [
        (of.Frequency(), ce.CountEncoder(normalize=True), None),
        (of.TargetMean(smoothing=7), ce.MEstimateEncoder(m=7), SALES),
        (of.CatBoostEncoding(), ce.CatBoostEncoder(), SALES),
        (of.JamesSteinEncoding(), ce.JamesSteinEncoder(), SALES),
        (of.MEstimateEncoding(smoothing=3), ce.MEstimateEncoder(m=3), SALES),
        (of.WoeEncoding(), ce.WOEEncoder(), (SALES > 0).astype(int)),
        (of.QuantileEncoding(quantile=0.8), ce.QuantileEncoder(quantile=0.8), SALES),
        (of.TargetQuantiles(quantiles=[0.8], smoothing=2), ce.QuantileEncoder(quantile=0.8, m=2), SALES),
    ],
)
def test_values_equal_those_of_category_encoders(ours, theirs, y):
    assert_allclose(ours.fit(SHOPS, y).transform(LATER), theirs.fit(SHOPS, y).transform(LATER), atol=1e-6)


def test_classes_equal_those_of_scikit_learn():
    y = np.array(["low", "mid", "high"])[np.arange(300) % 3]
    made = of.TargetMean(smoothing=4).fit(SHOPS, y).transform(LATER)
    assert_allclose(made, TargetEncoder(smooth=4.0).fit(SHOPS, y).transform(LATER), atol=1e-6)


@pytest.mark.parametrize("levels", [3, 150])
def test_cross_fitted_mean_equals_a_naive_rewrite(levels):
    key, groups, weights = np.arange(300) * 7 % levels, np.arange(300) // 60, np.linspace(0.5, 1.5, 300)
    made = of.TargetMean(smoothing=2).fit_transform(key[:, None], SALES, sample_weight=weights, groups=groups)
    prior = np.average(SALES, weights=weights)
    others = [(key == key[row]) & (groups != groups[row]) for row in range(300)]
    assert_allclose(
        made[:, 0], [(weights[o] @ SALES[o] + 2 * prior) / (weights[o].sum() + 2) for o in others], atol=1e-6
    )


@pytest.mark.parametrize("step", [of.TargetMean, of.TargetSpread, of.TargetQuantiles, of.CatBoostEncoding])
def test_levels_absent_from_the_other_folds_do_not_reveal_their_fold(step):
    encoder, ids = step(), np.arange(300)[:, None] // 3
    made = encoder.fit_transform(ids, SALES, groups=ids[:, 0])
    assert (made == encoder.transform(np.array([[-1]]))).all()


def test_auto_smoothing_finds_the_ratio_of_variances():
    rng = np.random.default_rng(0)
    key = rng.integers(2000, size=20_000)
    y = rng.normal(scale=0.5, size=2000)[key] + rng.normal(size=20_000)
    auto, ideal = (of.TargetMean(smoothing=s).fit_transform(key[:, None], y) for s in ("auto", 4))
    assert_allclose(auto, ideal, atol=0.05)


def test_spread_is_the_standard_deviation():
    made = of.TargetSpread(smoothing=0).fit(SHOPS, SALES).transform(SHOPS)
    assert_allclose(
        made["spread(shop)"], pd.Series(SALES).groupby(SHOPS["shop"]).transform("std").fillna(SALES.std()), 1e-6
    )


def test_cross_fit_stops_a_foreign_encoder_from_leaking():
    ids, encoder = pd.DataFrame({"id": np.arange(300) // 2}), ce.MEstimateEncoder(cols=["id"])
    assert np.corrcoef(encoder.fit_transform(ids, SALES)["id"], SALES)[0, 1] > 0.5
    assert abs(np.corrcoef(of.CrossFit(encoder).fit_transform(ids, SALES)["id"], SALES)[0, 1]) < 0.15


def test_levels_that_read_alike_stay_apart():
    frame = pl.DataFrame({"a": ["x|y", "x", None, r"\N"], "b": ["z", "y|z", "z", "z"]})
    assert of.Combine().fit_transform(frame)["combine(a,b)"].n_unique() == 4


def test_rare_one_hot_ordinal_and_hashed_levels():
    train, test = pl.DataFrame({"a": ["m", "m", "k", None]}), pl.DataFrame({"a": ["m", "k", "new", None]})

    def made(step):
        return step.fit(train).transform(test).to_dict(as_series=False)

    assert made(of.RareLevels(min_count=2)) == {"a": ["m", "(rare)", "(rare)", None]}
    assert made(of.OneHot(max_levels=1)) == {"a=m": [1, 0, 0, 0]}
    assert made(of.Ordinal()) == {"ordinal(a)": [1, 0, None, None]}
    assert made(of.Ordinal(order=["m", "k"])) == {"ordinal(a)": [0, 1, None, None]}
    assert made(of.Hashing()) == of.Hashing().fit_transform(test).to_dict(as_series=False)
    assert len(set(made(of.Hashing())["hash(a)"])) == 4


def test_group_statistics_equal_those_of_pandas():
    frame = SHOPS.assign(half=np.arange(300) % 2, price=np.where(SALES > 1, np.nan, SALES.round(1)))
    statistics = ["mean", "std", "min", "max", "median", "nunique"]
    step = of.GroupStats(["shop", "half"], statistics, terms=[["price", "deviation", "shop"]])
    made = step.fit_transform(frame)
    for statistic in statistics:
        expected = frame.groupby(["shop", "half"])["price"].transform(statistic)
        assert_allclose(made[f"{statistic}(price by shop,half)"], expected, atol=1e-6)
    deviation = frame["price"] - frame.groupby("shop")["price"].transform("mean")
    assert_allclose(made["deviation(price by shop)"], deviation, atol=1e-6)


@pytest.mark.parametrize(
    ("step", "y", "message"),
    [
        (of.Count(keys=["shpo"]), None, 'no column "shpo"; the nearest is "shop"'),
        (of.Count(keys="shop"), None, "keys is 'shop'"),
        (of.Bins(strategy="equal"), None, "'uniform', 'quantile' or 'kmeans'"),
        (of.Log(), None, 'column "shop" holds text'),
        (of.Arithmetic(terms=[["shop", "^", "shop"]]), None, "its middle must be"),
        (of.GroupStats(terms=[["shop", "avg", "shop"]]), None, "a statistic among"),
        (of.SentenceEmbedding(), None, "no model is downloaded unasked"),
        (of.TargetLags(time="shop"), SALES, "give `horizon`"),
        (of.TargetMean(), np.where(SALES > 0, np.nan, 1), "y has missing"),
        (of.TargetMean(n_classes=2), np.arange(300) % 3, "codes 0 to 1"),
        (of.TargetSpread(), SALES > 0, "needs a continuous target"),
        (of.WoeEncoding(), SALES, "needs classes"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(step, y, message):
    with pytest.raises(ValueError, match=message):
        step.fit(SHOPS, y)
