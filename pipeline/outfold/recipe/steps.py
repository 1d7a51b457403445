"""Turning an entry of `features.steps` into a transformer and the columns that it reads."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from typing import Any

import polars as pl

from outfold.config.features import Step
from outfold.errors import OutfoldError, suggestion
from outfold.imports import import_named
from outfold.task import ColumnKind


@dataclass(frozen=True)
class BoundStep:
    """A step whose selection has been resolved to names."""

    step: Step
    columns: tuple[str, ...]

    @property
    def in_fold(self) -> bool:
        """Whether it may see the target. A user's transformer is taken to, unless it says otherwise."""
        return bool(getattr(self.transformer(), "supervised", True))

    def transformer(self, **context: Any) -> Any:
        """A fresh instance, given those values of `context` that it takes and that the user left alone."""
        return _instance(self.step, context)

    def fit_transform(self, transformer: Any, frame: pl.DataFrame, y: Any = None, **extras: Any) -> pl.DataFrame:
        taken = signature(transformer.fit_transform).parameters
        given = {name: value for name, value in extras.items() if name in taken and value is not None}
        with self._blamed():
            return self._as_frame(transformer.fit_transform(frame, y, **given), len(frame))

    def transform(self, transformer: Any, frame: pl.DataFrame) -> pl.DataFrame:
        with self._blamed():
            return self._as_frame(transformer.transform(frame), len(frame))

    def _as_frame(self, made: Any, rows: int) -> pl.DataFrame:
        if hasattr(made, "iloc"):
            made = pl.from_pandas(made)
        elif not isinstance(made, pl.DataFrame):
            values = (made.toarray() if hasattr(made, "toarray") else made).reshape(made.shape[0], -1)
            name = f"{self.step.step.rpartition('.')[2]}({','.join(self.columns[:3])})"
            made = pl.from_numpy(values, schema=[f"{name}_{k}" for k in range(values.shape[1])], orient="row")
        if made.width and len(made) != rows:
            raise ValueError(f"it returned {len(made)} rows for {rows}")
        return made

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, ImportError) as fault:
            raise OutfoldError(f'params.yaml: the feature step "{self.step.step}" failed: {fault}') from fault


def bind(step: Step, kinds: Mapping[str, ColumnKind]) -> BoundStep:
    """Choose the step's columns among `kinds`; one that chooses none and names none gets them all."""
    transformer = _instance(step, {})
    with BoundStep(step, ())._blamed():
        getattr(transformer, "check_options", list)()
    named = [*step.columns, *getattr(transformer, "named_columns", list)()]
    for name in named:
        if name not in kinds:
            raise OutfoldError(
                f'params.yaml: the feature step "{step.step}" names the column "{name}", '
                f"which neither the data nor an earlier target-free step has; {suggestion(name, kinds)}"
            )
    if named and step.pattern is None and step.kind is None:
        return BoundStep(step, tuple(dict.fromkeys(named)))
    try:
        pattern = re.compile(step.pattern or "")
    except re.error as fault:
        raise OutfoldError(f'params.yaml: the pattern "{step.pattern}" is no regular expression: {fault}.') from fault
    matched = [name for name, kind in kinds.items() if pattern.search(name) and step.kind in (None, kind)]
    if not matched:
        raise OutfoldError(f'params.yaml: the pattern and kind of the feature step "{step.step}" match no column.')
    return BoundStep(step, tuple(dict.fromkeys([*matched, *named])))


def _instance(step: Step, context: Mapping[str, Any]) -> Any:
    from outfold_features import STEPS

    if "." in step.step:
        make = import_named(step.step, "a feature step")
    elif step.step in STEPS:
        make = STEPS[step.step]
    else:
        raise OutfoldError(f'params.yaml: there is no feature step "{step.step}"; {suggestion(step.step, STEPS)}')
    taken = signature(make).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
        for option in step.options.keys() - taken.keys():
            remedy = suggestion(option, [*taken, *Step.model_fields])
            raise OutfoldError(f'params.yaml: the feature step "{step.step}" has no option "{option}"; {remedy}')
    # scikit-learn's own transformers know "random_state", but give the other names other meanings.
    ours = hasattr(make, "supervised")
    offered = {name: value for name, value in context.items() if name in taken and (ours or name == "random_state")}
    return make(**offered | step.options)
