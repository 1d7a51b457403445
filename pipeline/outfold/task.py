"""The values that every layer shares: what is predicted, the true answers, the folds and the predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

TaskKind = Literal["binary", "multiclass", "multilabel", "regression", "ordinal"]
ColumnKind = Literal["number", "category", "date", "text", "code"]


@dataclass(frozen=True, kw_only=True)
class Expects:
    """What a metric asks of the files: how to read the target, and what the submission holds."""

    target: Literal["numbers", "classes", "ratings"]
    answer: Literal["values", "probabilities", "labels", "ranking"]
    top: int | None = None  # how many classes or candidates a ranking lists


@dataclass(frozen=True, kw_only=True)
class Loss:
    """What models minimise for a metric: `name`, measured on the target after `scale`."""

    name: Literal["logloss", "l2", "l1", "quantile"]
    scale: Literal["identity", "log1p", "log"] = "identity"
    quantile: float = 0.5

    def forward(self, values: np.ndarray) -> np.ndarray:
        if self.scale == "identity":
            return values
        return np.log1p(values.clip(min=0)) if self.scale == "log1p" else np.log(values.clip(min=1e-12))

    def backward(self, values: np.ndarray) -> np.ndarray:
        if self.scale == "identity":
            return values
        return np.expm1(values) if self.scale == "log1p" else np.exp(values)


@dataclass(frozen=True, kw_only=True)
class Task:
    """`classes` are the labels as train spells them, by code; of two, the second is the positive one."""

    kind: TaskKind
    targets: tuple[str, ...]
    classes: tuple[str, ...] = ()

    @property
    def outputs(self) -> int:
        """Columns in an array of predictions: one for each class of a multiclass task, else for each target."""
        return len(self.classes) if self.kind == "multiclass" else len(self.targets)


@dataclass(frozen=True, kw_only=True, eq=False)
class Truth:
    """`y` has a float64 column for each target: its values in a regression, otherwise the codes of its classes."""

    task: Task
    y: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None  # integer codes of `data.group`, for metrics that rank rows within a group

    def take(self, rows: np.ndarray) -> Truth:
        weights, groups = (None if values is None else values[rows] for values in (self.weights, self.groups))
        return replace(self, y=self.y[rows], weights=weights, groups=groups)


@dataclass(frozen=True, kw_only=True, eq=False)
class Split:
    """Positions of training rows, ascending."""

    fit: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Folds:
    """Repeats follow one another in `splits`. A row may be validated once a repeat, or never."""

    scheme: str
    explanation: str
    splits: tuple[Split, ...]
    repeats: int = 1
    units: np.ndarray | None = None  # for each row, the code of the group or time block that it moves with
    forward: bool = False  # validation lies after training in time, so test needs models refitted on all rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Predictions:
    """Arrays of `Task.outputs` columns: probabilities, values in the target's units, or codes of ratings as reals.

    `oof` has a row for each training row, NaN where no fold validates it.
    """

    oof: np.ndarray
    test: np.ndarray

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Predictions:
        return Predictions(oof=function(self.oof), test=function(self.test))
