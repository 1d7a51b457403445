"""What every step shares: checked options and input, and output in the caller's container."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache
from typing import Any, Self, cast, get_type_hints

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from outfold_features.frames import as_frame, is_frame, like

Columns = Iterable[pl.Series]


@dataclass(eq=False)
class Step(TransformerMixin, BaseEstimator):
    """A transformer that returns only the columns it makes.

    A subclass is a dataclass whose fields are its options. It supplies `_transform`, and `_fit` if it learns anything.
    """

    supervised = False

    def named_columns(self) -> list[str]:
        """The columns that the options name."""
        return []

    def check_options(self) -> None:
        """Refuses an option that does not match its annotation. Fitting does this first."""
        for name, adapter in _option_types(cast(type, type(self))).items():
            value = getattr(self, name)
            try:
                adapter.validate_python(value.item() if isinstance(value, np.generic) else value, strict=True)
            except ValidationError as error:
                reasons = "; or ".join(dict.fromkeys(problem["msg"] for problem in error.errors()))
                raise ValueError(f"{type(self).__name__}: {name} is {value!r}. {reasons}.") from error

    def fit(self, X: Any, y: Any = None) -> Self:
        with np.errstate(all="ignore"):
            self._fit(self._training_frame(X))
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Any:
        frame = self._training_frame(X)
        with np.errstate(all="ignore"):
            return like(collect(self._fit_transform(frame), frame.height), X)

    def transform(self, X: Any) -> Any:
        return like(self._made(self._later_frame(X)), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self._made(self.first_row_).columns, dtype=object)

    def _fit(self, frame: pl.DataFrame) -> None:
        pass

    def _transform(self, frame: pl.DataFrame) -> Columns:
        raise NotImplementedError

    def _fit_transform(self, frame: pl.DataFrame) -> Columns:
        self._fit(frame)
        return self._transform(frame)

    def _made(self, frame: pl.DataFrame) -> pl.DataFrame:
        if frame.is_empty():
            return self._made(self.first_row_).clear()
        # Overflow and division by zero become nulls, so numpy need not warn of them.
        with np.errstate(all="ignore"):
            return collect(self._transform(frame), frame.height)

    def _training_frame(self, X: Any) -> pl.DataFrame:
        self.check_options()
        frame = as_frame(X)
        if 0 in frame.shape:
            raise ValueError(f"{type(self).__name__} needs a row and a column to fit, and got shape {frame.shape}.")
        self._require(self.named_columns(), frame)
        self.n_features_in_ = frame.width
        self.first_row_ = frame[[0]]
        if is_frame(X):
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        return frame

    def _later_frame(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        frame, names = as_frame(X), self.first_row_.columns
        if is_frame(X):
            self._require(names, frame)
            return frame[names]
        if frame.width != len(names):
            raise ValueError(
                f"X has {frame.width} features, but {type(self).__name__} is expecting {len(names)} features as input."
            )
        return frame.rename(dict(zip(frame.columns, names, strict=True)))

    def _require(self, names: list[str], frame: pl.DataFrame) -> None:
        present = set(frame.columns)
        for name in names:
            if name not in present:
                nearest = "".join(get_close_matches(name, frame.columns, n=1, cutoff=0))
                raise ValueError(f'{type(self).__name__}: there is no column "{name}"; the nearest is "{nearest}".')

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def collect(columns: Columns, height: int) -> pl.DataFrame:
    """The columns as a frame. One that was asked for twice appears once."""
    named = {column.name: column for column in columns}
    return pl.DataFrame(named) if named else pl.DataFrame(height=height)


@cache
def _option_types(step: Any) -> dict[str, TypeAdapter]:
    annotations = get_type_hints(step, include_extras=True)
    return {field.name: TypeAdapter(annotations[field.name]) for field in fields(step)}
