"""A fair sample of rows."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=64)
def some_rows(count: int, most: int) -> np.ndarray:
    """The same ascending positions each time. Every nth row will not do: a table's rows often repeat in a cycle."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
