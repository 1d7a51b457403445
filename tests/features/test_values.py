"""Steps on numbers, dates and strings, against cases worked by hand."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import outfold_features as of


def made(step, y=None, **columns):
    return step.fit_transform(pl.DataFrame(columns, strict=False), y).to_dict(as_series=False)


@pytest.mark.parametrize(
    ("treat", "expected"),
    [
        ("cap", [1, 2, 3, 4, 7, 7, None]),
        ("mean", [1, 2, 3, 4, 2.5, 2.5, None]),
        ("median", [1, 2, 3, 4, 2.5, 2.5, None]),
        ("missing", [1, 2, 3, 4, None, None, None]),
        ("flag", [0, 0, 0, 0, 1, 1, 0]),
        ("bin", [1, 1, 2, 2, 3, 3, None]),
        ("drop", [1, 2, 3, 4, 100, np.inf, None]),
    ],
)
def test_outlier_treatments(treat, expected):
    frame, step = pl.DataFrame({"a": [1.0, 2, 3, 4, 100, np.inf, None]}), of.Outliers(treat=treat, n_bins=4)
    assert step.fit_transform(frame).to_series().to_list() == expected
    assert np.flatnonzero(~step.training_mask(frame)).tolist() == ([4, 5] if treat == "drop" else [])
    assert step.supervised == (treat == "drop")


def test_outlier_fences():
    values = np.random.default_rng(0).standard_t(3, size=1000)
    assert max(made(of.Outliers("sigma"), a=values)["a"]) == pytest.approx(values.mean() + 3 * values.std())
    assert min(made(of.Outliers("percentile", percent=5), a=values)["a"]) == pytest.approx(np.percentile(values, 5))
    assert made(of.Outliers(), a=[0] * 9 + [5])["a"][-1] == 5


def test_missing_values():
    columns = {"a": [1.0, None, np.inf, 2, 9], "b": ["x", None, "y", "y", "z"], "c": [1] * 5}
    assert made(of.Impute(), **columns) == {"a": [1, 2, 2, 2, 9], "b": list("xyyyz"), "c": [1] * 5}
    assert made(of.MissingCount(), **columns) == {"missing_count(a,b,c)": [0, 2, 1, 0, 0]}
    assert made(of.MissingIndicator(), **columns) == {"missing(a)": [0, 1, 1, 0, 0], "missing(b)": [0, 1, 0, 0, 0]}


def test_arithmetic_is_never_infinite():
    step = of.Arithmetic(terms=[["a", "/", "b"], ["a", "*", "a"]])
    assert made(step, a=[6, 1, 1e30], b=[3, 0, None]) == {"a/b": [2, None, None], "a*a": [36, 1, None]}
    assert made(of.Arithmetic(operations=["-"]), a=[date(2024, 3, 1)], b=[date(2024, 2, 1)]) == {"a-b": [29]}


def test_row_statistics_skip_missing_values():
    step = of.RowStats(["sum", "mean", "std", "min", "max", "zeros", "nonzeros"])
    assert [column[0] for column in made(step, a=[0], b=[4], c=[None]).values()] == [4, 2, 2, 0, 4, 1, 1]


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [("uniform", [0, 0, 0, 0, 1, 2]), ("quantile", [0, 0, 1, 1, 2, 2]), ("kmeans", [0, 0, 0, 0, 1, 2])],
)
def test_bins(strategy, expected):
    assert list(made(of.Bins(strategy, 3), a=[0, 1, 2, 3, 50, 99, None]).values()) == [[*expected, None]]


def test_tree_bins_cut_where_the_target_changes():
    x = np.arange(100)[:, None] + 10**12
    bins = of.TreeBins(n_bins=2).fit(x, np.arange(100) >= 31).transform(x)[:, 0] - 10**12
    assert bins.tolist() == [15] * 31 + [65] * 69


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64])
def test_digits_are_those_written(dtype):
    cents = np.arange(20_000)
    digits = of.Digits([1, 0, -1, -2]).fit_transform(pl.DataFrame({"a": -cents / 100}).cast(dtype))
    assert (digits.to_numpy() @ [1000, 100, 10, 1] == cents % 10_000).all()


def test_round():
    assert made(of.Round([1, -1]), a=[126.26]) == {"round(a,1)": [126.3], "round(a,-1)": [130]}


@pytest.mark.parametrize("method", ["log", "sqrt", "box_cox", "yeo_johnson", "rank_gauss"])
def test_target_transforms_reduce_skew_and_invert(method):
    y = np.random.default_rng(0).lognormal(12, size=500)
    transform = of.TargetTransform(method).fit(y)
    assert abs(stats.skew(transform.transform(y))) < 0.6 * stats.skew(y)
    for values in (y, y - np.median(y), np.full(3, 2.0)):
        transform.fit(values)
        assert_allclose(transform.inverse_transform(transform.transform(values)), values, atol=1e-4)
        assert np.isfinite(transform.inverse_transform([-50, 50])).all()


def test_box_cox_finds_scipys_power():
    values = np.random.default_rng(0).gamma(2, size=500)
    assert np.corrcoef(made(of.BoxCox(), a=values)["box_cox(a)"], stats.boxcox(values)[0])[0, 1] > 0.99999


def test_scaling_and_splines():
    assert made(of.RobustScale(), a=[0, 2, 4, 6, 100]) == {"scaled(a)": [-1, -0.5, 0, 0.5, 24]}
    assert_allclose(of.Splines().fit_transform(np.arange(50)[:, None] ** 2).sum(axis=1), 1, rtol=1e-6)


def test_date_parts_are_those_that_vary_on_the_local_clock():
    parts = made(of.DateParts(), d=[date(2024, 1, 1), date(2024, 1, 7)])
    assert parts == {"day(d)": [1, 7], "weekday(d)": [1, 7], "day_of_year(d)": [1, 7], "elapsed(d)": [19723, 19729]}
    zoned = pl.Series([datetime(2024, 1, 1, 23)]).dt.replace_time_zone("Asia/Tokyo")
    assert made(of.DateParts(["hour"]), d=zoned) == {"hour(d)": [23]}


def test_cycles_and_time_since():
    days = [date(2024, 1, 1), date(2024, 7, 2)]
    cycles = made(of.Cycles(), d=days)
    assert list(cycles) == ["sin1(d,year)", "cos1(d,year)", "sin1(d,week)", "cos1(d,week)"]
    assert cycles["cos1(d,year)"] == [1, -1]
    assert made(of.Cycles([24], harmonics=2), hour=[6, 12])["cos2(hour,24)"] == [-1, 1]
    assert list(made(of.TimeSince("2023-12-31"), d=days).values()) == [[1, 184]]


def test_lags_stay_within_the_entity():
    step = of.Lags(time="t", by="shop", windows=[2])
    assert made(step, t=[3, 1, 2, 2, None], shop=list("aaaba"), v=[30, 10, 14, 5, 1]) == {
        "lag1(v by shop)": [14, None, 10, None, None],
        "diff1(v by shop)": [16, None, 4, None, None],
        "rolling_mean2(v by shop)": [12, None, 10, None, None],
    }


def test_target_lags_equal_a_naive_rewrite():
    rng = np.random.default_rng(0)
    hours, shops, y = rng.integers(60, size=200), rng.integers(4, size=200), rng.normal(size=200)
    frame = pl.DataFrame({"t": pl.Series((hours + 480_000) * 3_600_000).cast(pl.Datetime("ms")), "shop": shops})
    step, train = of.TargetLags(time="t", by="shop", horizon=5 / 24, lags=[2], windows=[3]), (hours < 55) & (shops < 3)
    rows = step.fit(frame.filter(train), y[train]).transform(frame).to_numpy()
    for hour, shop, row in zip(hours, shops, rows, strict=True):
        usable = train & (shops == shop) & (hours <= hour - 5)
        past = [y[usable & (hours == h)].mean() for h in np.unique(hours[usable])]
        assert_allclose(row, [past[-2] if len(past) > 1 else np.nan, np.mean(past[-3:]) if past else np.nan], 1e-5)


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["B/12/S", "F/3/P", None], [["B", "F", None], [12, 3, None], ["S", "P", None]]),
        (["0013_02", "0014_01"], [[13, 14], [2, 1]]),
        (["C85", "E4"], [["C", "E"], [85, 4]]),
        (["A/5 21171", "113803", "PC 17"], [["A", None, "PC"], ["A/5", None, "PC"], [21171, 113803, 17]]),
        (["de Vos, Mr. Jan", "Li-Wu, Dr. An"], [["de Vos", "Li-Wu"], ["Mr", "Dr"], ["Jan", "An"]]),
    ],
)
def test_split_code(codes, expected):
    assert list(made(of.SplitCode(), c=codes).values()) == expected


def test_string_stats_and_tokens():
    assert [column[0] for column in made(of.StringStats(), s=["Été 42, OK!"]).values()] == [11, 3, 2, 3, 2]
    assert made(of.Tokens(), s=["a Red red", "a red", "a blue"]) == {"has(s,red)": [1, 1, 0]}
