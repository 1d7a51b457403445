"""Feature engineering as scikit-learn transformers over polars or pandas frames."""

from outfold_features.arithmetic import Arithmetic, RowStats
from outfold_features.base import Step
from outfold_features.binning import Bins, Digits, Round, TreeBins
from outfold_features.counts import Count, Frequency
from outfold_features.crossfit import CrossFit, CrossFitted
from outfold_features.dates import Cycles, DateParts, TimeSince
from outfold_features.groups import GroupStats
from outfold_features.levels import Combine, Hashing, OneHot, Ordinal, RareLevels
from outfold_features.missing import Impute, MissingCount, MissingIndicator
from outfold_features.outliers import Outliers
from outfold_features.strings import SplitCode, StringStats, Tokens
from outfold_features.target_mean import TargetMean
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
    "date_parts": DateParts,
    "cycles": Cycles,
    "time_since": TimeSince,
    "split_code": SplitCode,
    "string_stats": StringStats,
    "tokens": Tokens,
}

__all__ = [
    "STEPS",
    "Arithmetic",
    "Bins",
    "BoxCox",
    "Combine",
    "Count",
    "CrossFit",
    "CrossFitted",
    "Cycles",
    "DateParts",
    "Digits",
    "Frequency",
    "GroupStats",
    "Hashing",
    "Impute",
    "Log",
    "MissingCount",
    "MissingIndicator",
    "OneHot",
    "Ordinal",
    "Outliers",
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
    "TargetMean",
    "TargetTransform",
    "TfidfSvd",
    "TimeSince",
    "Tokens",
    "TreeBins",
    "YeoJohnson",
]
