"""The target as supervised steps see it."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from outfold_features.codes import factorize

TargetType = Literal["auto", "continuous", "binary", "multiclass"]

# Under "auto", integers with more distinct values than this are a quantity rather than classes.
MAX_INFERRED_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Target:
    values: np.ndarray
    """Numbers, or class codes from 0."""
    n_classes: int
    """0 for a continuous target."""
    weights: np.ndarray | None
    """Scaled to a mean of 1, so that smoothing is counted in rows."""

    def rows(self, chosen: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[chosen]
        # Rows that all weigh nothing still need a mean.
        return replace(self, values=self.values[chosen], weights=weights if np.any(weights) else None)

    def columns(self) -> dict[str, np.ndarray]:
        """What there is to average, by the suffix of its name: the target itself, or an indicator for each class."""
        if self.n_classes <= 2:
            return {"": self.values.astype(np.float64, copy=False)}
        return {f"[{label}]": (self.values == label).astype(np.float64) for label in range(self.n_classes)}

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))


def read_target(y: Any, height: int, kind: TargetType, n_classes: int | None, sample_weight: Any) -> Target:
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    if y.shape not in ((height,), (height, 1)):
        raise ValueError(f"y has shape {y.shape}; it needs one value for each of the {height} rows.")
    labels = pl.Series(y.ravel().tolist() if y.dtype == object else y.ravel())
    if labels.has_nulls() or (labels.dtype.is_float() and not labels.is_finite().all()):
        raise ValueError("y has missing or infinite values; leave those rows out.")
    weights = _read_weights(sample_weight, height)
    if kind == "continuous" or (kind == "auto" and n_classes is None and _is_quantity(labels)):
        if not (labels.dtype.is_numeric() or labels.dtype == pl.Boolean):
            raise ValueError(f'y holds text such as "{labels[0]}", which cannot be a continuous target.')
        return Target(labels.cast(pl.Float64).to_numpy(), 0, weights)
    if n_classes is None:
        codes, classes = factorize(labels)
        if kind == "binary" and len(classes) > 2:
            raise ValueError(f'target_type is "binary" but y has {len(classes)} classes; use "multiclass".')
        return Target(codes, max(len(classes), 2), weights)
    if not np.isin(y, np.arange(n_classes)).all():
        raise ValueError(f"n_classes is {n_classes}, so y must hold the codes 0 to {n_classes - 1}.")
    return Target(y.ravel().astype(np.intp), max(n_classes, 2), weights)


def _is_quantity(labels: pl.Series) -> bool:
    if labels.dtype.is_float():
        return not ((labels == 0) | (labels == 1)).all()
    return labels.dtype.is_integer() and labels.n_unique() > MAX_INFERRED_CLASSES


def _read_weights(sample_weight: Any, height: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (height,) or not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError(f"sample_weight needs {height} finite weights, none negative and not all zero.")
    return weights / weights.mean()
