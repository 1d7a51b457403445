"""Frequency and target encoding beside category-encoders', and how their cost grows with the rows."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from outfold_features import Frequency, TargetMean

ROWS = 1_000_000
LEVELS = 10_000


def table(rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    names = pl.Series("shop", [f"shop {i}" for i in range(LEVELS)])
    codes = rng.integers(LEVELS, size=rows)
    return names.cast(pl.Enum(names)).gather(codes).to_frame(), rng.normal(size=LEVELS)[codes] + rng.normal(size=rows)


def fastest(repeats: int, work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def compare() -> None:
    import category_encoders as ce

    frame, y = table(ROWS)
    # Each pair computes the same values. TargetEncoder's weight is a sigmoid, here so steep that it leaves the mean.
    pairs = {
        "frequency": (Frequency().fit_transform, ce.CountEncoder(normalize=True).fit_transform),
        "target mean": (
            lambda X, y: TargetMean(smoothing=0).fit(X, y).transform(X),
            ce.TargetEncoder(min_samples_leaf=0, smoothing=1e-3).fit_transform,
        ),
        "smoothed mean": (
            lambda X, y: TargetMean(smoothing=20).fit(X, y).transform(X),
            ce.MEstimateEncoder(m=20).fit_transform,
        ),
    }
    print(f"{ROWS:,} rows, {LEVELS:,} levels; both sides get the same pandas frame")
    for kind, X in {"category": frame.to_pandas(), "text": frame.cast(pl.String).to_pandas()}.items():
        for name, (ours, theirs) in pairs.items():
            our_seconds, our_values = fastest(5, ours, X, y)
            their_seconds, their_values = fastest(2, theirs, X, y)
            np.testing.assert_allclose(our_values, np.asarray(their_values, dtype=float), rtol=1e-6)
            print(
                f"{name:14} {kind:9} outfold {our_seconds:.3f} s   category-encoders {their_seconds:.3f} s"
                f"   {their_seconds / our_seconds:.1f} times as fast"
            )


def cost(step: Any, rows: int) -> tuple[float, float]:
    """Seconds, and peak megabytes. On an Enum every array as long as the table is numpy's, which tracemalloc sees."""
    X, y = table(rows)
    tracemalloc.start()
    step.fit_transform(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return fastest(5, step.fit_transform, X, y)[0], peak / 1e6


def growth() -> None:
    print(f"\nFrom {ROWS:,} to {10 * ROWS:,} rows of a polars Enum; the target mean is cross-fitted over ten folds")
    for name, step in {"frequency": Frequency(), "target mean": TargetMean()}.items():
        small, large = cost(step, ROWS), cost(step, 10 * ROWS)
        print(
            f"{name:14} {small[0]:.3f} s to {large[0]:.3f} s ({large[0] / small[0]:.1f} times)"
            f"   {small[1]:.0f} MB to {large[1]:.0f} MB ({large[1] / small[1]:.1f} times)"
        )


if __name__ == "__main__":
    compare()
    growth()
