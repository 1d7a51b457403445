"""What a metric is: a score, the form of answer that it reads, a loss to train on and a rule to decide by."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from outfold.errors import OutfoldError
from outfold.metrics.rules import Rule
from outfold.task import Expects, Loss, TaskKind, Truth

Score = Callable[[Truth, np.ndarray], float]
Objection = Callable[[Truth], str | None]

LOG_LOSS = Loss(name="logloss")
SQUARED = Loss(name="l2")


@dataclass(frozen=True, kw_only=True)
class Metric:
    """`function`, `rule` and `objection` see one target at a time, unless `pools_targets` hands `function` them all."""

    name: str = ""
    function: Score
    greater_is_better: bool
    expects: Expects
    kinds: tuple[TaskKind, ...]
    loss: Loss = SQUARED  # for numbers and ratings; classes are always trained on log loss
    rule: Rule | None = None
    objection: Objection | None = None  # why a target of the right kind still cannot be scored
    order_only: bool = False  # the score depends only on the order of the rows' predictions
    pools_targets: bool = False

    def loss_for(self, truth: Truth) -> Loss:
        if truth.task.kind not in ("regression", "ordinal"):
            return LOG_LOSS
        if self.loss.scale == "log" and (lowest := truth.y.min()) <= 0:
            return replace(self.loss, scale="log1p" if lowest == 0 else "identity")
        return self.loss

    def check(self, truth: Truth) -> None:
        """Refuse a task that this metric cannot score."""
        task, start = truth.task, f'params.yaml: metric is "{self.name}"'
        if task.kind not in self.kinds:
            classes = f" with {len(task.classes)} classes" if task.kind == "multiclass" else ""
            averaged = f"macro_{self.name}, or " if classes and self.expects.answer == "labels" else ""
            raise OutfoldError(
                f"{start}, which scores {' or '.join(self.kinds)} tasks, but predicting {', '.join(task.targets)} "
                f"is a {task.kind} task{classes}; choose {averaged}another metric or target."
            )
        for target, _ in each_target(truth):
            if self.objection and (cause := self.objection(target)):
                raise OutfoldError(f'{start}, but the target "{target.task.targets[0]}" {cause}.')

    def score(self, truth: Truth, answers: np.ndarray) -> float:
        """The mean over the targets on which the metric is defined; NaN if there is none, as for AUC on one class."""
        if self.pools_targets:
            return float(self.function(truth, answers))
        scores = [self.function(target, answers[:, columns]) for target, columns in each_target(truth)]
        defined = [score for score in scores if not np.isnan(score)]
        return float(sum(defined) / len(defined)) if defined else np.nan


def each_target(truth: Truth) -> list[tuple[Truth, slice]]:
    """Each target alone, with its columns in an array of predictions or answers."""
    if len(truth.task.targets) == 1:
        return [(truth, slice(None))]
    return [
        (replace(truth, task=replace(truth.task, targets=(name,)), y=truth.y[:, at : at + 1]), slice(at, at + 1))
        for at, name in enumerate(truth.task.targets)
    ]
