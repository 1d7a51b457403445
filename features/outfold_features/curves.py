"""Monotonic curves that make a distribution more even. Features and the target use the same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

# Powers and quantiles are estimated from at most this many evenly spaced order statistics.
SAMPLE = 2000


@dataclass(frozen=True)
class Curve:
    forward: Callable[[np.ndarray], np.ndarray]
    inverse: Callable[[np.ndarray], np.ndarray]


def _signed(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
    return np.sign(values) * function(np.abs(values))


def log(values: np.ndarray) -> Curve:
    return Curve(partial(_signed, np.log1p), partial(_signed, np.expm1))


def sqrt(values: np.ndarray) -> Curve:
    return Curve(partial(_signed, np.sqrt), partial(_signed, np.square))


@dataclass(frozen=True)
class _Power:
    """Box-Cox of (x + shift) / scale, or Yeo-Johnson of it. The scale keeps large values from saturating the curve."""

    signed: bool
    power: float
    shift: float
    scale: float
    low: float
    high: float

    def forward(self, values: np.ndarray) -> np.ndarray:
        from scipy.special import boxcox, boxcox1p

        x = (values + self.shift) / self.scale
        if self.signed:
            return np.where(x >= 0, boxcox1p(x, self.power), -boxcox1p(-x, 2 - self.power))
        return boxcox(x, self.power)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        from scipy.special import inv_boxcox, inv_boxcox1p

        if self.signed:
            x = np.where(values >= 0, inv_boxcox1p(values, self.power), -inv_boxcox1p(-values, 2 - self.power))
        else:
            x = inv_boxcox(values, self.power)
        # A prediction can lie beyond the curve's asymptote, where it has no inverse.
        beyond = ~np.isfinite(x) & ~np.isnan(values)
        return np.where(beyond, np.where(values > 0, self.high, self.low), x * self.scale - self.shift)


def _power(signed: bool, values: np.ndarray) -> Curve:
    from scipy.optimize import minimize_scalar
    from scipy.stats import boxcox_llf, yeojohnson_llf

    low, high = values.min(), values.max()
    shift = 0.0 if signed or low > 0 else 1 - low
    sample = _sample(values) + shift
    scale = float(np.median(np.abs(sample))) or 1.0
    likelihood, power = yeojohnson_llf if signed else boxcox_llf, 1.0
    if low < high:
        power = minimize_scalar(lambda p: -likelihood(p, sample / scale), bounds=(-3, 5), method="bounded").x
    curve = _Power(signed, power, shift, scale, low, high)
    return Curve(curve.forward, curve.inverse)


def rank_gauss(values: np.ndarray) -> Curve:
    from scipy.special import ndtri

    sample = _sample(values)
    knots, counts = np.unique(sample, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(sample))
    return Curve(partial(_through, knots, scores), partial(_through, scores, knots))


def _through(xs: np.ndarray, ys: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), np.nan, np.interp(values, xs, ys))


def _sample(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[np.linspace(0, len(values) - 1, min(len(values), SAMPLE)).round().astype(int)]


CURVES: dict[str, Callable[[np.ndarray], Curve]] = {
    "log": log,
    "sqrt": sqrt,
    "box_cox": partial(_power, False),
    "yeo_johnson": partial(_power, True),
    "rank_gauss": rank_gauss,
}
