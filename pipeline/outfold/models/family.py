"""What a family of models supplies."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outfold.config.models import Dimension
from outfold.recipe.fold import FoldData

Params = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What is known of a table before its models are configured."""

    rows: int
    columns: int
    outputs: int = 1
    regression: bool = False
    keys: int = 0
    few_levels: int = 0  # columns that hold a short range of whole numbers, or few categories
    has_text: bool = False
    leaves: int = 16  # the size of tree that the probe preferred
    reach: float = 10.0  # the probe's rounds times its learning rate


@dataclass(frozen=True, kw_only=True)
class Run:
    """The circumstances of one fit."""

    seed: int = 0
    threads: int = 1
    device: str = "cpu"
    deadline: float = math.inf  # on `time.monotonic`
    fine: bool = False  # the validation rows are few, so offer stops closely and patiently
    explain: bool = False

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True, eq=False)
class Stop:
    """A point at which a fit could end, with its predictions for the rows ahead."""

    at: float
    predictions: np.ndarray
    importance: np.ndarray | None = None
    fitted: np.ndarray | None = None  # predictions for the rows that it was fitted on


@dataclass(frozen=True, kw_only=True)
class Family:
    """`fit` yields stops of growing complexity: rounds, epochs, weaker penalties.

    It never sees a validation target. The fold loop scores each stop, and stops asking when they no longer improve.
    """

    fit: Callable[[FoldData, Params, Run], Iterator[Stop]]
    starts: Callable[[Shape], list[Params]] = lambda _: [{}]  # known good configurations, the likeliest first
    space: Mapping[str, Dimension] = field(default_factory=dict)
    # Imported before any fit starts: threads that import one package at once can find it half loaded.
    modules: tuple[str, ...] = ()
    patience: int = 2
    boosts: bool = False  # takes `learning_rate`, and more rows call for more rounds
    haste: float = 1.0  # times the usual learning rate; weaker trees need more
    random: bool = True  # another seed gives another model
    reads_words: bool = False  # takes the TF-IDF matrix itself; other families get its scores as columns
    classification_only: bool = False


def between(low: float, high: float, *, log: bool = False) -> Dimension:
    return Dimension(low=low, high=high, log=log)


def among(*choices: Any) -> Dimension:
    return Dimension(choices=list(choices))
