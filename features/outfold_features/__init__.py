"""Feature engineering as scikit-learn transformers over polars or pandas frames."""

from outfold_features.arithmetic import Arithmetic, RowStats
from outfold_features.base import Step
from outfold_features.binning import Bins, Digits, Round, TreeBins
from outfold_features.cooccurrence import Cooccurrence
from outfold_features.counts import Count, Frequency
from outfold_features.crossfit import CrossFit, CrossFitted
from outfold_features.dates import Cycles, DateParts, TimeSince
from outfold_features.encoders import (
    CatBoostEncoding,
    JamesSteinEncoding,
    MEstimateEncoding,
    QuantileEncoding,
    WoeEncoding,
)
from outfold_features.geometry import GaussianMixture, Kmeans, NeighborTarget, Pca
from outfold_features.groups import GroupStats
from outfold_features.lags import Lags, TargetLags
from outfold_features.levels import Combine, Hashing, OneHot, Ordinal, RareLevels
from outfold_features.missing import Impute, MissingCount, MissingIndicator
from outfold_features.neural import EntityEmbedding
from outfold_features.outliers import Outliers
from outfold_features.strings import SplitCode, StringStats, Tokens
from outfold_features.target_mean import TargetMean
from outfold_features.target_spread import TargetQuantiles, TargetSpread
from outfold_features.text import SentenceEmbedding, TfidfSvd
from outfold_features.transforms import BoxCox, Log, RankGauss, RobustScale, Splines, Sqrt, TargetTransform, YeoJohnson

STEPS: dict[str, type[Step]] = {
    "outliers": Outliers,
    "missing_indicator": MissingIndicator,
    "missing_count": MissingCount,
    "impute": Impute,
    "count": Count,
    "frequency": Frequency,
    "combine": Combine,
    "rare_levels": RareLevels,
    "one_hot": OneHot,
    "ordinal": Ordinal,
    "hashing": Hashing,
    "target_mean": TargetMean,
    "target_spread": TargetSpread,
    "target_quantiles": TargetQuantiles,
    "catboost_encoding": CatBoostEncoding,
    "james_stein_encoding": JamesSteinEncoding,
    "m_estimate_encoding": MEstimateEncoding,
    "woe_encoding": WoeEncoding,
    "quantile_encoding": QuantileEncoding,
    "entity_embedding": EntityEmbedding,
    "cooccurrence": Cooccurrence,
    "tfidf_svd": TfidfSvd,
    "sentence_embedding": SentenceEmbedding,
    "bins": Bins,
    "tree_bins": TreeBins,
    "round": Round,
    "digits": Digits,
    "log": Log,
    "sqrt": Sqrt,
    "box_cox": BoxCox,
    "yeo_johnson": YeoJohnson,
    "rank_gauss": RankGauss,
    "robust_scale": RobustScale,
    "splines": Splines,
    "arithmetic": Arithmetic,
    "row_stats": RowStats,
    "group_stats": GroupStats,
    "pca": Pca,
    "kmeans": Kmeans,
    "gaussian_mixture": GaussianMixture,
    "neighbor_target": NeighborTarget,
    "date_parts": DateParts,
    "cycles": Cycles,
    "time_since": TimeSince,
    "lags": Lags,
    "target_lags": TargetLags,
    "split_code": SplitCode,
    "string_stats": StringStats,
    "tokens": Tokens,
}

__all__ = [
    "STEPS",
    "Arithmetic",
    "Bins",
    "BoxCox",
    "CatBoostEncoding",
    "Combine",
    "Cooccurrence",
    "Count",
    "CrossFit",
    "CrossFitted",
    "Cycles",
    "DateParts",
    "Digits",
    "EntityEmbedding",
    "Frequency",
    "GaussianMixture",
    "GroupStats",
    "Hashing",
    "Impute",
    "JamesSteinEncoding",
    "Kmeans",
    "Lags",
    "Log",
    "MEstimateEncoding",
    "MissingCount",
    "MissingIndicator",
    "NeighborTarget",
    "OneHot",
    "Ordinal",
    "Outliers",
    "Pca",
    "QuantileEncoding",
    "RankGauss",
    "RareLevels",
    "RobustScale",
    "Round",
    "RowStats",
    "SentenceEmbedding",
    "Splines",
    "SplitCode",
    "Sqrt",
    "Step",
    "StringStats",
    "TargetLags",
    "TargetMean",
    "TargetQuantiles",
    "TargetSpread",
    "TargetTransform",
    "TfidfSvd",
    "TimeSince",
    "Tokens",
    "TreeBins",
    "WoeEncoding",
    "YeoJohnson",
]
