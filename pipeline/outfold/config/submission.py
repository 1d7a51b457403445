"""The `submission` section: how predictions become the answers that are submitted."""

from typing import Literal

from outfold.config.section import Section


class SubmissionConfig(Section):
    decision_rule: bool = True
    """Fit the metric's rule: a threshold, class priors, cut points, calibration, clipping or snapping."""
    clip: bool = True
    """Keep a regression within the range of train's target (only above zero, when test lies in the future)."""
    snap: Literal["auto", "always", "never"] = "auto"
    """Move a regression to the nearest value that train's target takes; auto does so where it helps out of fold."""
    kaggle: str | None = None
    """The competition that `outfold submit` uploads to, as its address spells it."""
