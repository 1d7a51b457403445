"""Blending finished submissions, for which there are no out-of-fold predictions to fit or score on."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from outfold.blending.scales import rank_scale
from outfold.errors import OutfoldError


def blend_answers(
    answers: Sequence[np.ndarray],
    method: Literal["voting", "average", "rank_average"],
    weights: Sequence[float] | None = None,
) -> np.ndarray:
    """Combine arrays of one shape, (rows,) or (rows, columns), whose rows are in the same order.

    `voting` takes labels of any type, and a tie goes to the earliest array; the others take numbers.
    """
    shares = np.ones(len(answers)) if weights is None else np.array(weights, dtype=float)
    if len(shares) != len(answers) or not np.isfinite(shares).all() or (shares < 0).any() or not shares.any():
        raise OutfoldError(f"The weights are {shares.tolist()}; give {len(answers)}, none negative and not all zero.")
    if len(shapes := {each.shape for each in answers}) > 1:
        raise OutfoldError(f"The submissions have the shapes {sorted(shapes)}; blend those of one competition.")
    shares, shape = shares / shares.sum(), answers[0].shape
    if method == "voting":
        ballots = np.array([each.ravel() for each in answers])
        support = np.array([shares @ (ballots == ballot) for ballot in ballots]).round(9)
        return np.take_along_axis(ballots, support.argmax(axis=0)[None], axis=0).reshape(shape)

    tables = [each.astype(float).reshape(len(each), -1) for each in answers]
    if not np.isfinite(tables).all():
        raise OutfoldError("A submission has missing or infinite values; fill them in.")
    if method == "average":
        return np.tensordot(shares, tables, 1).reshape(shape)
    scale = rank_scale(tables, classes=False)
    ranks = [scale.forward(at, table) for at, table in enumerate(tables)]
    return scale.backward(np.tensordot(shares, ranks, 1)).reshape(shape)
