"""Score every blender, and choose one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from outfold.blending import averages, stacking
from outfold.blending.panel import Mix, Panel, TopFitter
from outfold.config.blend import BlendConfig
from outfold.errors import OutfoldError, suggestion
from outfold.metrics import Judge, Metric
from outfold.metrics.parts import deal
from outfold.task import Predictions, Truth

BLENDERS: dict[str, Callable[[Panel], Mix]] = {
    "best_single": averages.best_single,
    "voting": averages.voting,
    "average": averages.average,
    "rank_average": averages.rank_average,
    "log_average": averages.log_average,
    "hill_climb": stacking.hill_climb,
    "stacking": stacking.stacking,
}
DEFAULT = "stacking"
TEST_BATCHES = 30
# Of the default's score. On millions of rows a paired test supports gains that no leaderboard would show.
LEAST_GAIN = 2e-5


@dataclass(frozen=True, kw_only=True, eq=False)
class Blend:
    """Raw predictions, cross-fitted out of fold. `weights` are the shares on test, averaged over the targets."""

    predictions: Predictions
    weights: dict[str, float]
    score: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Blended:
    chosen: str
    blends: dict[str, Blend]
    reason: str


def obstacle(method: str, metric: Metric, truth: Truth | None) -> str | None:
    """Why a blender cannot serve a metric."""
    if method == "log_average" and metric.expects.target == "ratings":
        return "ratings have no zero, so their geometric mean is arbitrary"
    if method == "log_average" and truth is not None and truth.y.min() < 0:
        return "the target has negative values, which have no logarithm"
    return None


def check_blender(config: BlendConfig, metric: Metric, truth: Truth | None = None) -> None:
    """Refuse, before any training, a blender that cannot serve the metric or, if given, the target."""
    if cause := obstacle(config.method, metric, truth):
        raise OutfoldError(
            f'params.yaml: blend.method is "{config.method}", which cannot serve {metric.name}: {cause}; '
            "choose average or stacking."
        )


def admitted(members: Mapping[str, Predictions], judge: Judge, config: BlendConfig) -> dict[str, Predictions]:
    """The members that are not excluded, each checked to cover the validated rows and test."""
    for pattern in config.exclude:
        if not any(fnmatchcase(name, pattern) for name in members):
            raise OutfoldError(f'params.yaml: blend.exclude has "{pattern}", no model; {suggestion(pattern, members)}')
    kept = {name: each for name, each in members.items() if not any(fnmatchcase(name, out) for out in config.exclude)}
    if not kept:
        raise OutfoldError(f"params.yaml: blend.exclude is {list(config.exclude)}, which leaves no model; keep one.")
    for name in config.weights:
        if name not in kept:
            raise OutfoldError(f'params.yaml: blend.weights has "{name}", not in the blend; {suggestion(name, kept)}')
    if config.weights and not any(config.weights.values()):
        raise OutfoldError("params.yaml: blend.weights are all zero; give a model some weight.")

    outputs = judge.truth.task.outputs
    shapes = (len(judge.parts), outputs), (len(next(iter(kept.values())).test), outputs)
    for name, member in kept.items():
        start, remedy = f'Model "{name}"', "predict them again on this project's folds, or list it in blend.exclude"
        if (member.oof.shape, member.test.shape) != shapes:
            raise OutfoldError(
                f"{start} has predictions of shapes {member.oof.shape} and {member.test.shape}, "
                f"not {shapes[0]} and {shapes[1]}; {remedy}."
            )
        for part, values in (("validated", member.oof.take(judge.rows, axis=0)), ("test", member.test)):
            if not np.isfinite(values).all():
                gaps = np.count_nonzero(~np.isfinite(values).all(axis=1))
                raise OutfoldError(f"{start} has no finite prediction for {gaps} {part} rows; {remedy}.")
            if judge.loss.name == "logloss" and (values.min() < -0.5 or values.max() > 1.5):
                raise OutfoldError(
                    f"{start} predicts from {values.min():g} to {values.max():g} for {part} rows; give probabilities."
                )
    return kept


def paired_t(judge: Judge, challenger: Predictions, holder: Predictions) -> tuple[float, int]:
    """Student's t of the challenger's gain in the metric over disjoint batches of rows, and its degrees of freedom."""
    units = judge.truth.groups if judge.folds.units is None else judge.folds.units
    # The rows of one window of the future share its surprises, so a window is one batch.
    batches = judge.parts[judge.rows] if judge.folds.forward else deal(judge.rows, units, TEST_BATCHES, forward=False)
    first, second = judge.oof_answers(challenger), judge.oof_answers(holder)
    differences = []
    for rows in (judge.rows[batches == batch] for batch in range(batches.max() + 1)):
        truth = judge.truth.take(rows)
        differences.append(judge.metric.score(truth, first[rows]) - judge.metric.score(truth, second[rows]))
    gains = np.array(differences)[np.isfinite(differences)] * (1 if judge.metric.greater_is_better else -1)
    if len(gains) < 3 or not gains.std():
        return 0.0, 1
    return float(gains.mean() / gains.std(ddof=1) * np.sqrt(len(gains))), len(gains) - 1


def choose(blends: dict[str, Blend], judge: Judge) -> tuple[str, str]:
    sign, holder = 1 if judge.metric.greater_is_better else -1, blends[DEFAULT]
    best = max(blends, key=lambda method: sign * blends[method].score)
    gain = sign * (blends[best].score - holder.score)
    if not gain > LEAST_GAIN * abs(holder.score):
        return DEFAULT, f"{DEFAULT} is the default, and no blender scored noticeably better"
    t, freedom = paired_t(judge, blends[best].predictions, holder.predictions)
    # One-sided 0.5%, so that six challengers together win by luck under 3% of the time. The terms in `freedom`
    # follow Student's quantile to within a few per cent from three degrees up.
    if t > 2.576 + 4.92 / freedom + 14.5 / freedom**2:
        return best, f"{best} beat {DEFAULT} by {gain:.2g}, which is more than noise (paired t = {t:.1f})"
    return DEFAULT, f"{DEFAULT} is the default; {best} led by {gain:.2g}, which may be noise (paired t = {t:.1f})"


def blend(
    members: Mapping[str, Predictions], judge: Judge, config: BlendConfig, seed: int, fit_top: TopFitter | None = None
) -> Blended:
    """Run and score every blender that can serve the metric, and choose as `config.method` says."""
    check_blender(config, judge.metric, judge.truth)
    panel = Panel(members=admitted(members, judge, config), judge=judge, config=config, seed=seed, fit_top=fit_top)
    blends = {}
    for method, blender in BLENDERS.items():
        if obstacle(method, judge.metric, judge.truth):
            continue
        mix = blender(panel)
        mix.predictions.oof[judge.parts < 0] = np.nan
        names = dict.fromkeys(config.levels[-1]) if method == "stacking" and config.levels else panel.members
        weights = dict(zip(names, mix.weights.tolist(), strict=True))
        blends[method] = Blend(predictions=mix.predictions, weights=weights, score=judge.score(mix.predictions))
    if config.method != "auto":
        return Blended(chosen=config.method, blends=blends, reason=f"blend.method is {config.method}")
    chosen, reason = choose(blends, judge)
    return Blended(chosen=chosen, blends=blends, reason=reason)
