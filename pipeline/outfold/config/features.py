"""Which columns the models get."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict, Field

from outfold.config.section import Section
from outfold.task import ColumnKind

DEFAULT_SET = "default"
PLAIN_SET = "auto_plain"
WIDE_SET = "auto_wide"


class Step(Section):
    """One transformer. Keys that are not named here are its options."""

    model_config = ConfigDict(extra="allow")

    step: str
    columns: list[str] = Field(default=[])
    pattern: str | None = None
    kind: ColumnKind | None = None
    hidden: bool = False

    if TYPE_CHECKING:  # or else type checkers take the options for mistakes

        def __init__(self, **keys: Any) -> None: ...

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def written(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class FeatureSet(Section):
    """Steps, and the columns to keep from the models, on top of the default set or of the bare columns."""

    steps: list[Step] = Field(default=[])
    hide: list[str] = Field(default=[])
    extends_default: bool = True


class FeaturesConfig(Section):
    automatic: bool = True
    """Add the usual steps for each kind of column: date parts, pieces of codes, counts and target means."""
    search: bool = True
    """Screen thousands of keys, ratios and statistics, and prune weak columns, where cv agrees."""
    variety: bool = True
    """Give some models on auto other columns: none of the target means, or many more means and ratios."""
    steps: list[Step] = Field(default=[])
    """Your own steps, such as {step: target_mean, keys: [[city, age]]}. See docs/steps.md."""
    hide: list[str] = Field(default=[])
    """Columns that steps may read but that no model sees."""
    sets: dict[str, FeatureSet] = Field(default={})
    """Further feature sets by name, for models that ask for them: {wide: {steps: [...], hide: [...]}}."""
    target_transform: Literal["log", "sqrt", "box_cox", "yeo_johnson", "rank_gauss"] | None = None
    """Train regressions on the log, sqrt, box_cox, yeo_johnson or rank_gauss of the target."""
