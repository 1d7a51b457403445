"""Steps that see the target, and the cross-fitting that keeps a row's own target out of its features."""

from copy import copy
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt
from sklearn.base import clone
from sklearn.utils import Tags

from outfold_features.base import Columns, Step, collect
from outfold_features.codes import factorize
from outfold_features.frames import as_frame, components, is_frame, like
from outfold_features.target import Target, TargetType, read_target

Folds = Annotated[int, Field(ge=2, le=100)]


@dataclass(eq=False, kw_only=True)
class Supervised(Step):
    """A subclass supplies `_learn` and `_transform`."""

    supervised = True

    target_type: TargetType = "auto"
    n_classes: PositiveInt | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        with np.errstate(all="ignore"):
            self._learn(*self._training_data(X, y, sample_weight))
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Any:
        frame, target = self._training_data(X, y, sample_weight)
        with np.errstate(all="ignore"):
            return like(collect(self._learn_transform(frame, target, groups), frame.height), X)

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        raise NotImplementedError

    def _learn_transform(self, frame: pl.DataFrame, target: Target, groups: Any) -> Columns:
        self._learn(frame, target)
        return self._transform(frame)

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> tuple[pl.DataFrame, Target]:
        frame = self._training_frame(X)
        return frame, read_target(y, frame.height, self.target_type, self.n_classes, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@dataclass(eq=False, kw_only=True)
class CrossFitted(Supervised):
    """`fit_transform` encodes each row from the other inner folds; `transform` uses all the training rows."""

    folds: Folds = 5

    def _learn_transform(self, frame: pl.DataFrame, target: Target, groups: Any) -> Columns:
        self._learn(frame, target)
        fold_of = self._inner_folds(frame.height, groups)
        layout = self._made(self.first_row_)
        if not fold_of.any():
            # One row or one group: there is nothing else to learn from.
            return layout.clear(frame.height).get_columns()
        parts = []
        for fold in range(fold_of.max() + 1):
            rest = fold_of != fold
            inner = copy(self)
            inner._learn_inner(frame.filter(rest), target.rows(rest))
            parts.append(inner._made(frame.filter(~rest)))
            if parts[-1].columns != layout.columns:
                raise ValueError(f"{self!r} makes different columns in different folds; fix their number and names.")
        place = np.empty(frame.height, dtype=np.intp)
        place[np.argsort(fold_of, kind="stable")] = np.arange(frame.height)
        return pl.concat(parts, how="vertical_relaxed")[place].get_columns()

    def _learn_inner(self, frame: pl.DataFrame, target: Target) -> None:
        """Refits a shallow copy of the fitted step, so it must rebind what it learns and never change it in place."""
        self._learn(frame, target)

    def _inner_folds(self, height: int, groups: Any) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        if groups is None and height > 10_000:
            # So many rows fall evenly enough by chance, and drawing is ten times as fast as shuffling.
            return rng.integers(self.folds, size=height, dtype=np.int8)
        if groups is None:
            return rng.permutation(np.resize(np.arange(self.folds, dtype=np.int8), height))
        if np.shape(groups) != (height,):
            raise ValueError(f"groups has shape {np.shape(groups)}; it needs one value for each of the {height} rows.")
        codes, levels = factorize(pl.Series(groups))
        return self._inner_folds(len(levels), None)[codes]


@dataclass(eq=False)
class CrossFit(CrossFitted):
    """Cross-fits any scikit-learn transformer that learns from the target. It is handed pandas frames."""

    encoder: Any = None

    def _learn(self, frame: pl.DataFrame, target: Target) -> None:
        from sklearn.utils.validation import has_fit_parameter

        if self.encoder is None:
            raise ValueError("CrossFit: encoder is None; pass the transformer to cross-fit.")
        weighted = target.weights is not None and has_fit_parameter(self.encoder, "sample_weight")
        options = {"sample_weight": target.weights} if weighted else {}
        self.encoder_ = clone(self.encoder).fit(frame.to_pandas(), target.values, **options)

    def _transform(self, frame: pl.DataFrame) -> Columns:
        made = self.encoder_.transform(frame.to_pandas())
        if is_frame(made):
            return as_frame(made).get_columns()
        return components(type(self.encoder).__name__, frame.columns, np.asarray(made))
