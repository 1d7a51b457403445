"""A model with everything decided."""

from dataclasses import asdict, dataclass, field
from typing import Any

from outfold.config.features import DEFAULT_SET
from outfold.config.models import Level
from outfold.models.family import Params

REFIT = -1  # the number of the fold that trains on every row


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """All but `name` decides its predictions, and so its place in the fold store."""

    name: str
    family: str
    params: Params = field(default_factory=dict)
    features: str = DEFAULT_SET
    seed: int = 0
    seeds: int = 1
    seconds: float | None = None  # for each fit, under a time limit
    refit: bool = False
    balance: bool = False
    pseudo_labels: float = 0.0
    level: Level | None = None
    explain: bool = False
    code: str | None = None  # a digest of the user's code, if the model may come from it

    def identity(self) -> dict[str, Any]:
        # Asking for a refit later leaves the folds as they are.
        return {key: value for key, value in asdict(self).items() if key not in ("name", "refit")}


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The unit of work. A refit has no validation rows, so it is told where to `stop`."""

    candidate: Candidate
    head: int
    fold: int
    stop: float | None = None
