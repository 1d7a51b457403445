"""Blenders that fit weights: once without each part, for that part's rows, and once on all parts, for test."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from outfold.blending.climbing import climb
from outfold.blending.newton import Solution, fit_weights
from outfold.blending.objectives import Block
from outfold.blending.panel import Mix, Panel, side_by_side
from outfold.blending.scales import Scale, logs_of
from outfold.errors import OutfoldError
from outfold.metrics.arrays import weights_of
from outfold.metrics.metric import each_target
from outfold.metrics.probabilities import indicators
from outfold.task import Truth

BLOCK_CELLS = 250_000  # a block and its scaled copy stay in the processor's cache


@dataclass(frozen=True, kw_only=True, eq=False)
class TargetFit:
    columns: slice
    scale: Scale
    centres: np.ndarray  # (members, outputs): the logs of each member's mean probabilities; zero in a regression
    solutions: list[Solution]  # without each part in turn, then on all


def fit_target(panel: Panel, truth: Truth, columns: slice) -> TargetFit:
    judge, scale, samples = panel.judge, panel.link(columns), panel.samples(columns)
    truth, outputs = truth.take(panel.sample), samples[0].shape[1]
    centres = np.zeros((len(samples), outputs))
    if panel.classifies:
        # Centred so, weights that sum to less than one pull towards the classes' frequencies, not towards one half.
        centres = np.vstack([logs_of(each.mean(axis=0, keepdims=True), 1 / len(each)) for each in samples])
    weights = weights_of(truth)
    weights = weights * weights.sum() / (weights**2).sum()  # their total is the effective number of rows
    units = None if judge.folds.units is None else np.unique(judge.folds.units[panel.sample], return_inverse=True)[1]

    blocks, size = [], max(BLOCK_CELLS // centres.size, 500)
    for part in range(len(judge.part_rows)):
        inside = np.flatnonzero((judge.parts[panel.sample] == part) & (weights > 0))
        for rows in (inside[start : start + size] for start in range(0, len(inside), size)):
            x = np.array([scale.forward(at, each.take(rows, axis=0)) for at, each in enumerate(samples)], dtype=float)
            x -= centres[:, None] if panel.classifies else judge.loss.forward(truth.y[rows])
            x = x.astype(np.float32 if panel.classifies else float, copy=False)
            y = indicators(truth.take(rows), outputs)
            blocks.append(
                Block(
                    part=part,
                    x=x,
                    y=y,
                    base=centres.mean(axis=0),
                    weights=weights[rows],
                    units=None if units is None else units[rows],
                )
            )
    if len({block.part for block in blocks}) < 2:
        raise OutfoldError("params.yaml: data.weight is zero in all folds but one; give more rows a weight.")
    forward = judge.folds.forward
    solutions = [
        fit_weights([block for block in blocks if block.part != part], judge.loss, panel.config.shrinkage, forward)
        for part in range(len(judge.part_rows) + 1)
    ]
    return TargetFit(columns=columns, scale=scale, centres=centres, solutions=solutions)


def weighted(panel: Panel, point_of: Callable[[Solution], np.ndarray]) -> Mix:
    if "fits" not in panel.shared:
        panel.shared["fits"] = [fit_target(panel, *target) for target in each_target(panel.judge.truth)]
    pieces, shares, count = [], [], len(panel.members)
    for fit in panel.shared["fits"]:
        points = np.array([point_of(solution) for solution in fit.solutions])
        weights, offsets = points[:, :count], None
        if panel.classifies:
            offsets = fit.centres.mean(axis=0) - weights @ fit.centres
            # An intercept is highest for the part with the fewest positives, which would bias a pooled AUC downwards.
            if not panel.judge.metric.order_only:
                offsets += points[:, count:]
        pieces.append(panel.combine(fit.columns, fit.scale, weights, offsets))
        shares.append(weights[-1] / weights[-1].sum())
    return Mix(side_by_side(pieces), np.mean(shares, axis=0))


def hill_climb(panel: Panel) -> Mix:
    return weighted(panel, lambda solution: climb(solution, len(panel.members), panel.config, panel.seed))


def stacking(panel: Panel) -> Mix:
    """Each level's models learn from the level below; weights combine the last level."""
    for level in panel.config.levels:
        if panel.fit_top is None:
            raise OutfoldError("params.yaml: blend.levels needs the training data, which this blend lacks; empty it.")
        scales = [(columns, panel.link(columns)) for _, columns in each_target(panel.judge.truth)]
        features = side_by_side(
            [
                member.map(lambda values: scale.forward(at, values[:, columns]))  # noqa: B023 (called at once)
                for at, member in enumerate(panel.members.values())
                for columns, scale in scales
            ]
        )
        panel = replace(
            panel, members={name: panel.fit_top(name, features, panel.config.with_features) for name in level}
        )
    return weighted(panel, lambda solution: solution.point)
