"""What the `features` stage decided and measured. It is remembered, so a rerun replays it rather than the clock."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from outfold.config.features import FeatureSet, Step
from outfold.config.section import Section
from outfold.files import write_text


class Trial(Section):
    """One change to the features, and what the probe made of it."""

    change: str
    columns: dict[str, float | None]  # with the screen's z value, where there is one
    z: float  # standard errors of gain in the probe's loss
    kept: bool


class Plan(Section):
    recipe: FeatureSet
    original: Literal["rows", "means"] | None = None  # the use that the original data set is put to
    original_keys: list[list[str]] = Field(default=[])
    plain: bool = False  # whether there is a set without the target means
    wide: list[Step] = Field(default=[])  # the steps that the wide set adds, if there is one
    leaves: int
    reach: float
    fit_seconds: float  # of one probe fit, scaled to all the rows
    probe: dict[str, Any] | None  # its candidate, if it ran on every row and fold and so can join the blend
    importance: dict[str, float]
    fit_loss: float  # the probe's, on its training rows
    valid_loss: float
    constant_loss: float  # of a prediction that ignores the features
    screened: int = 0
    trials: list[Trial] = Field(default=[])

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1, exclude_defaults=True) + "\n")

    @classmethod
    def load(cls, path: Path) -> Plan:
        return cls.model_validate_json(path.read_bytes())
