"""Which models are fitted, and how they are tuned."""

from typing import Any, Literal

from pydantic import Field, model_validator

from outfold.config.features import DEFAULT_SET
from outfold.config.section import Section

Level = Literal["recent", "trend"]


class Dimension(Section):
    """The values that a sweep may give one parameter: `choices`, or a range, of integers if both ends are."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[bool | int | float | str | None] | None = None

    @model_validator(mode="after")
    def _is_range_or_choices(self) -> Dimension:
        if not self.choices and (self.low is None or self.high is None or self.low > self.high):
            raise ValueError("give `choices`, or a `low` that is not above `high`")
        if self.log and self.low is not None and self.low <= 0:
            raise ValueError("`log` needs a `low` above zero")
        return self


class ModelConfig(Section):
    """One entry of `models`. Its family is its name, unless `family` or `estimator` says otherwise."""

    use: bool | Literal["auto"] = True
    family: str | None = None
    estimator: str | None = None
    params: dict[str, Any] = Field(default={})
    space: dict[str, Dimension] = Field(default={})
    features: str = DEFAULT_SET
    seeds: int = Field(default=1, ge=1)
    refit: bool | Literal["auto"] = "auto"
    balance: bool = False
    pseudo_labels: float = Field(default=0.0, ge=0, le=1)
    level: Level | None = None


class TuneConfig(Section):
    trials: int | None = Field(default=None, ge=0)
    """Trials in all, shared among the models by what each gains from tuning; null follows the budget."""
    batch: int = Field(default=4, ge=1)
    """Trials that Optuna proposes at a time. Raise it for many cores or a cluster."""
