"""Train and test rows together, part of the way through a recipe."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl

from outfold.config.features import FeatureSet, Step
from outfold.errors import OutfoldError, suggestion
from outfold.recipe.steps import BoundStep, bind
from outfold.task import ColumnKind

STRINGS = ("category", "text", "code")


@dataclass(frozen=True, kw_only=True, eq=False)
class Workbench:
    """Target-free steps have been applied to `frame`; those that see the target wait in `fold_steps`."""

    frame: pl.DataFrame
    kinds: dict[str, ColumnKind]
    train_rows: int
    seed: int
    steps: tuple[Step, ...] = ()
    fold_steps: tuple[BoundStep, ...] = ()
    hidden: frozenset[str] = frozenset()
    hide: tuple[str, ...] = ()  # those of `hidden` that no step's own `hidden` accounts for
    sampled_from: pl.DataFrame | None = None  # all the training rows, if `frame` holds a sample of them

    @classmethod
    def of(cls, rows: pl.DataFrame, kinds: dict[str, ColumnKind], train_rows: int, seed: int) -> Workbench:
        frame = rows.with_columns(as_enum(rows[name]) for name, kind in kinds.items() if kind == "category")
        return cls(frame=frame, kinds={name: kinds[name] for name in rows.columns}, train_rows=train_rows, seed=seed)

    @property
    def recipe(self) -> FeatureSet:
        return FeatureSet(steps=list(self.steps), hide=list(self.hide))

    @property
    def mean_keys(self) -> list[tuple[str, ...]]:
        """The keys that have a target mean, each once."""
        means = (bound for bound in self.fold_steps if bound.step.step == "target_mean")
        listed = (key for bound in means for key in bound.step.options.get("keys") or bound.columns)
        return list(dict.fromkeys((key,) if isinstance(key, str) else tuple(key) for key in listed))

    def visible(self, *kinds: ColumnKind) -> list[str]:
        return [name for name, kind in self.kinds.items() if name not in self.hidden and kind in kinds]

    def unsampled(self, column: pl.Series) -> pl.Series:
        """A sample misses rare values and repeats. So the column on all training rows, unless a step made it."""
        return column if self.sampled_from is None else self.sampled_from.get_column(column.name, default=column)

    def following(self, recipe: FeatureSet) -> Workbench:
        return self.applying(recipe.steps).hiding(recipe.hide)

    def applying(self, steps: Iterable[Step]) -> Workbench:
        bench = self
        for step in steps:
            bench = bench._after(bind(step, bench.kinds))
        return bench

    def hiding(self, names: Iterable[str]) -> Workbench:
        new = [name for name in dict.fromkeys(names) if name not in self.hidden]
        for name in new:
            if name not in self.kinds:
                raise OutfoldError(f'params.yaml: there is no column "{name}" to hide; {suggestion(name, self.kinds)}')
        return replace(self, hidden=self.hidden | set(new), hide=(*self.hide, *new))

    def without_target_means(self) -> Workbench:
        steps = tuple(step for step in self.steps if step.step != "target_mean")
        return replace(self, steps=steps, fold_steps=tuple(bound for bound in self.fold_steps if bound.step in steps))

    def _after(self, bound: BoundStep) -> Workbench:
        steps = (*self.steps, bound.step)
        if bound.in_fold:
            return replace(self, steps=steps, fold_steps=(*self.fold_steps, bound))
        made = bound.fit_transform(bound.transformer(random_state=self.seed), self.frame.select(bound.columns))
        kinds = {column.name: _kind(column, self.kinds.get(column.name)) for column in made}
        columns = [as_enum(column) if kinds[column.name] == "category" else column for column in made]
        return replace(
            self,
            steps=steps,
            frame=self.frame.with_columns(columns),
            kinds=self.kinds | kinds,
            hidden=self.hidden | (kinds.keys() - self.kinds.keys()) if bound.step.hidden else self.hidden,
        )


def _kind(column: pl.Series, before: ColumnKind | None) -> ColumnKind:
    if column.dtype.is_temporal():
        return "date"
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return "number"
    return before if before in STRINGS else "category"


def as_enum(column: pl.Series) -> pl.Series:
    """Levels in their own order, which often means something, and coded once for all later steps."""
    if isinstance(column.dtype, pl.Enum):
        return column
    levels = column.drop_nulls().unique().sort().cast(pl.String)
    return column.cast(pl.String).cast(pl.Enum(levels))
