"""Every transformer beside the pandas, scikit-learn or category-encoders call that a user would otherwise write.

python benchmarks/steps.py [STEP ...]
"""

import sys
import warnings
from functools import partial
from itertools import combinations

import category_encoders as ce
import numpy as np
import pandas as pd
from planted import block
from sklearn import cluster, decomposition, impute, mixture, neighbors, tree
from sklearn import preprocessing as pre
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from timing import Race

from outfold_features import STEPS

SIZES = (2_000, 100_000)
NUMBERS, GAPPY, KEYS = ["income", "debt", "x2", "x3"], ["x7", "x11", "x12"], ["region", "town", "shop"]
STATISTICS = ["mean", "std"]


def table(rows):
    frame, random = block(rows, seed=7).to_pandas(), np.random.default_rng(7)
    words = np.char.add("w", (5000 * random.random((rows, 8)) ** 3).astype(int).astype(str))
    return frame.assign(
        words=[" ".join(row) for row in words.tolist()], code="B/" + frame["count5"].astype(str) + "/" + frame["plan"]
    )


def cross_fitted(encode):
    """`encode(fit rows, their target, other rows)` on five inner folds, and once on all rows."""

    def run(x, y):
        encode(x, y, x[:1])
        return [encode(x.iloc[fit], y.iloc[fit], x.iloc[rest]) for fit, rest in KFold(5, shuffle=True).split(x)]

    return run


def encoder(make):
    return cross_fitted(lambda x, y, rest: make(cols=list(x)).fit(x, y).transform(rest))


def by_level(statistic):
    return cross_fitted(lambda x, y, rest: [statistic(y.groupby(x[key])).reindex(rest[key]) for key in x])


def each(function):
    return lambda x, y: [function(x[name]) for name in x]


def scaled(*steps):
    return make_pipeline(pre.StandardScaler(), *steps).fit_transform


def capped(column):
    low, high = column.quantile([0.25, 0.75])
    return column.clip(low - 1.5 * (high - low), high + 1.5 * (high - low))


def cooccurrence(x, y):
    hot = {key: pre.OneHotEncoder().fit_transform(x[[key]]) for key in x}
    everything = pre.OneHotEncoder().fit_transform(x)
    return [own @ decomposition.TruncatedSVD(4).fit_transform(own.T @ everything) for own in hot.values()]


def mixture_of(x, y):
    z = pre.scale(x)
    fitted = mixture.GaussianMixture(8, random_state=0).fit(z[:50_000])
    return fitted.predict_proba(z), fitted.score_samples(z)


def date_parts(x, y):
    days = x["day"].dt
    return [days.year, days.month, days.day, days.weekday, days.dayofyear, days.isocalendar().week]


def past(x, values):
    """The day's mean for each region, a day back and over a week."""
    daily = values.groupby([x["region"], x["day"]]).mean()
    earlier = daily.groupby("region").shift()
    made = pd.DataFrame({"lag": earlier, "week": earlier.groupby("region").rolling(7, 1).mean().to_numpy()})
    return x.join(made, on=["region", "day"])


def string_stats(x, y):
    text = x["words"].str
    return [text.len(), *(text.count(pattern) for pattern in (r"\S+", r"\d", "[A-Z]", r"[^\w\s]"))]


def tree_bins(x, y, rest):
    fit = partial(tree.DecisionTreeRegressor, max_leaf_nodes=8, min_samples_leaf=20)
    return [fit().fit(x[[name]], y).apply(rest[[name]]) for name in x]


LOOK_BACK = {"time": "day", "by": "region", "horizon": 1, "windows": [7]}
# For each step: its columns, its options and its counterpart. `sentence_embedding` needs a downloaded model.
CASES = {
    "outliers": (NUMBERS, {}, each(capped)),
    "missing_indicator": (GAPPY, {}, lambda x, y: x.isna()),
    "missing_count": (GAPPY, {}, lambda x, y: x.isna().sum(axis=1)),
    "impute": (GAPPY, {}, impute.SimpleImputer(strategy="median").fit_transform),
    "count": (KEYS, {}, each(lambda column: column.map(column.value_counts()))),
    "frequency": (KEYS, {}, each(lambda column: column.map(column.value_counts(normalize=True)))),
    "combine": (KEYS, {}, lambda x, y: (x["region"] + x["town"] + x["shop"]).astype("category")),
    "rare_levels": (KEYS, {}, each(lambda column: column.where(column.map(column.value_counts()) >= 10, "rare"))),
    "one_hot": (KEYS, {}, pre.OneHotEncoder(max_categories=32, sparse_output=False).fit_transform),
    "ordinal": (KEYS, {}, pre.OrdinalEncoder().fit_transform),
    "hashing": (KEYS, {}, each(lambda column: pd.util.hash_pandas_object(column, index=False) % 256)),
    "target_mean": (KEYS, {}, pre.TargetEncoder(target_type="continuous", cv=10).fit_transform),
    "target_spread": (KEYS, {}, by_level(lambda groups: groups.std())),
    "target_quantiles": (KEYS, {}, by_level(lambda groups: groups.quantile([0.1, 0.5, 0.9]).unstack())),
    "catboost_encoding": (KEYS, {}, encoder(ce.CatBoostEncoder)),
    "james_stein_encoding": (KEYS, {}, encoder(ce.JamesSteinEncoder)),
    "m_estimate_encoding": (KEYS, {}, encoder(ce.MEstimateEncoder)),
    "woe_encoding": (KEYS, {}, encoder(ce.WOEEncoder)),
    "quantile_encoding": (KEYS, {}, encoder(ce.QuantileEncoder)),
    "entity_embedding": (KEYS, {}, None),
    "cooccurrence": (KEYS, {}, cooccurrence),
    "tfidf_svd": (
        ["words"],
        {},
        each(
            make_pipeline(
                TfidfVectorizer(ngram_range=(1, 2), max_features=50_000), decomposition.TruncatedSVD(32)
            ).fit_transform
        ),
    ),
    "bins": (NUMBERS, {}, pre.KBinsDiscretizer(10, encode="ordinal").fit_transform),
    "tree_bins": (NUMBERS, {}, cross_fitted(tree_bins)),
    "round": (NUMBERS, {}, lambda x, y: x.round()),
    "digits": (NUMBERS, {}, lambda x, y: [x.abs() // 1 % 10, x.abs() * 10 // 1 % 10]),
    "log": (NUMBERS, {}, lambda x, y: np.sign(x) * np.log1p(x.abs())),
    "sqrt": (NUMBERS, {}, lambda x, y: np.sign(x) * np.sqrt(x.abs())),
    "box_cox": (NUMBERS[:2], {}, pre.PowerTransformer("box-cox").fit_transform),
    "yeo_johnson": (NUMBERS, {}, pre.PowerTransformer().fit_transform),
    "rank_gauss": (NUMBERS, {}, pre.QuantileTransformer(output_distribution="normal").fit_transform),
    "robust_scale": (NUMBERS, {}, pre.RobustScaler().fit_transform),
    "splines": (NUMBERS, {}, pre.SplineTransformer(knots="quantile").fit_transform),
    "arithmetic": (
        NUMBERS,
        {},
        lambda x, y: [(x[a] + x[b], x[a] - x[b], x[a] * x[b], x[a] / x[b]) for a, b in combinations(x, 2)],
    ),
    "row_stats": (NUMBERS, {}, lambda x, y: [getattr(x, name)(axis=1) for name in ("sum", "max", *STATISTICS)]),
    "group_stats": (
        [*NUMBERS, "town"],
        {"by": "town", "statistics": STATISTICS},
        lambda x, y: [x.groupby("town").transform(name) for name in STATISTICS],
    ),
    "pca": (NUMBERS, {"n_components": 3}, scaled(decomposition.PCA(3))),
    "kmeans": (NUMBERS, {}, scaled(cluster.KMeans(8, random_state=0))),
    "gaussian_mixture": (NUMBERS, {}, mixture_of),
    "neighbor_target": (
        NUMBERS,
        {},
        lambda x, y: cross_val_predict(neighbors.KNeighborsRegressor(25), pre.scale(x), y),
    ),
    "date_parts": (["day"], {}, date_parts),
    "cycles": (
        ["day"],
        {},
        lambda x, y: [f(part) for part in (x["day"].dt.dayofyear / 58, x["day"].dt.weekday) for f in (np.sin, np.cos)],
    ),
    "time_since": (["day"], {}, lambda x, y: (x["day"] - x["day"].min()).dt.days),
    "lags": (["day", "region", "debt"], LOOK_BACK, lambda x, y: past(x, x["debt"])),
    "target_lags": (["day", "region"], LOOK_BACK, past),
    "split_code": (["code"], {}, lambda x, y: x["code"].str.split(r"[/_]", expand=True)),
    "string_stats": (["words"], {}, string_stats),
    "tokens": (["words"], {}, each(CountVectorizer(max_features=20, binary=True).fit_transform)),
}


def main():
    warnings.simplefilter("ignore")
    assert STEPS.keys() - CASES.keys() == {"sentence_embedding"}, "a step has no case"
    race = Race()
    for rows in SIZES:
        frame = table(rows)
        for name in sys.argv[1:] or CASES:
            columns, options, counterpart = CASES[name]
            x, y = frame[columns], frame["y" if name == "woe_encoding" else "chance"]
            ours = partial(STEPS[name](**options).fit_transform, x, y)
            if rows == SIZES[0]:
                ours()  # imports
            race.run(f"{name}, {rows:,} rows", ours, counterpart and partial(counterpart, x, y))
    race.finish()


if __name__ == "__main__":
    main()
