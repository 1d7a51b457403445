"""The `blend` section: how the models' predictions are combined."""

from typing import Annotated, Literal

from pydantic import Field

from outfold.config.section import Section

BlendMethod = Literal[
    "auto", "best_single", "voting", "average", "rank_average", "log_average", "hill_climb", "stacking"
]


class BlendConfig(Section):
    method: BlendMethod = "auto"
    """auto, best_single, voting, average, rank_average, log_average, hill_climb or stacking."""
    exclude: tuple[str, ...] = ()
    """Models to leave out of every blend, by name or by a pattern such as "catboost*"."""
    weights: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = Field(default_factory=dict)
    """Model name to weight, for average, rank_average and log_average; unlisted models get none. Empty: equal."""
    shrinkage: float = Field(default=3.0, gt=0, allow_inf_nan=False)
    """How hard stacking pulls towards equal weights; the pull fades as rows grow."""
    levels: tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...] = ()
    """Models to stack on top, a list for each level, such as [[lightgbm, linear]]. Empty: weights alone."""
    with_features: bool = False
    """Give the models in `levels` the original features as well."""
    climb_steps: int = Field(default=50, ge=1)
    """Members that hill_climb adds, with replacement."""
    climb_bags: int = Field(default=20, ge=1)
    """Resampled climbs to average; 1 climbs once, on the rows as they are."""
    climb_negative: bool = False
    """Let hill_climb subtract members too."""
