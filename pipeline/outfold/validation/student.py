"""Student's t for whole degrees of freedom, written out because importing SciPy costs each stage more than its use."""

import math
from functools import cache


def two_sided_p(t: float, freedom: int) -> float:
    """The finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    angle, odd = math.atan(abs(t) / math.sqrt(freedom)), freedom % 2
    term, series = math.cos(angle) if odd else 1.0, 0.0
    for k in range(1 + odd, freedom, 2):
        series += term
        term *= math.cos(angle) ** 2 * k / (k + 1)
    inside = math.sin(angle) * series
    return max(0.0, 1 - (2 * (angle + inside) / math.pi if odd else inside))


@cache
def critical(freedom: int) -> float:
    """How many standard errors a 95% interval reaches on each side."""
    low, high = 1.9, 13.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided_p(middle, freedom) > 0.05 else (low, middle)
    return high
