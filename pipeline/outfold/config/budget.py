"""How much work a run does, and where."""

from typing import Literal

from pydantic import Field

from outfold.config.section import Section

Preset = Literal["quick", "standard", "thorough"]


class BudgetConfig(Section):
    preset: Preset = "standard"
    """quick, standard or thorough: a fixed amount of work, with the same result on any number of cores."""
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds for the whole of `dvc repro`. If set, the work is sized to the clock and the preset is ignored."""
    workers: int | None = Field(default=None, ge=1)
    """Fits that run at once; null takes as many as the cores and the memory allow."""
    device: Literal["cpu", "cuda"] = "cpu"
    """cuda runs XGBoost, CatBoost and the MLP on a GPU."""
    cluster: str | None = None
    """A Dask scheduler, such as tcp://host:8786, whose workers do the fits."""
