"""Which models a run fits: different families first, then more of those that the blend leans on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import count, cycle

from outfold.config.features import DEFAULT_SET, PLAIN_SET, WIDE_SET
from outfold.config.models import Level, ModelConfig
from outfold.errors import OutfoldError
from outfold.execution.candidate import Candidate
from outfold.execution.dataset import Dataset
from outfold.models import FAMILIES, family_name, find_family
from outfold.models.family import Shape
from outfold.search.effort import Effort
from outfold.search.plan import Plan
from outfold.search.probe import shape_of


@dataclass(frozen=True, kw_only=True)
class Slot:
    """A family's place in the portfolio."""

    share: float  # of the time for the first round
    least: float  # the seconds a fit needs to be worth running, in fits of the probe
    setup: float = 0.0  # and at least this many seconds, however quick the probe
    loading: float = 0.0  # seconds to import its library, beyond scikit-learn, which they all need
    counts: tuple[int, int, int]  # configurations under quick, standard and thorough
    suits: Callable[[Shape], bool] = lambda _: True


def _linear_pays(shape: Shape) -> bool:
    """Many classes multiply its cost, and only on text or few rows does it then keep up with trees."""
    return shape.rows * shape.outputs**2 <= 2_000_000 or shape.rows <= 5_000 or shape.has_text


SLOTS = {
    "xgboost": Slot(share=2.5, least=0.0, counts=(1, 1, 2), suits=lambda shape: shape.rows <= 1_000_000),
    "mlp": Slot(share=2.5, least=0.5, loading=2.0, counts=(0, 2, 3), suits=lambda shape: shape.rows <= 2_000_000),
    "linear": Slot(share=1.2, least=0.3, counts=(1, 3, 4), suits=_linear_pays),
    "lightgbm": Slot(share=2.0, least=1.0, counts=(1, 3, 5)),
    "catboost": Slot(share=1.8, least=1.5, counts=(0, 1, 2)),
    "kernel": Slot(share=0.6, least=3.0, setup=0.25, counts=(0, 1, 2), suits=lambda shape: shape.rows <= 30_000),
    "extra_trees": Slot(share=0.5, least=1.5, counts=(0, 1, 2), suits=lambda shape: shape.rows <= 50_000),
    "svm": Slot(share=0.5, least=2.0, counts=(0, 1, 2), suits=lambda shape: shape.regression and shape.rows <= 3_000),
    "knn": Slot(share=0.3, least=1.0, counts=(0, 0, 1), suits=lambda shape: shape.rows <= 3_000),
}
# Few windows of the past cannot tell how a forecast's level will move, so the configurations take different views.
LEVELS: dict[str, tuple[Level | None, ...]] = {
    "xgboost": ("recent", None),
    "linear": (None, "recent", "trend"),
    "lightgbm": ("trend", None, "recent"),
    "catboost": ("recent", "trend"),
}
OTHER_LEVELS: tuple[Level | None, ...] = (None, "recent")
# The feature sets that a family's configurations take in turn. XGBoost and the probe have the default one first.
SETS = {
    "xgboost": (DEFAULT_SET, WIDE_SET, PLAIN_SET),
    "mlp": (DEFAULT_SET, WIDE_SET),
    "lightgbm": (PLAIN_SET, WIDE_SET, DEFAULT_SET),
    "catboost": (DEFAULT_SET, PLAIN_SET),
    "extra_trees": (WIDE_SET, DEFAULT_SET),
}
OTHER_SLOT = Slot(share=1.0, least=1.0, counts=(0, 1, 1))
# With a time limit of this many runs of the probe on one core, a refit on all rows is worth more than a further seed.
PROBES_BEFORE_REFITS = 40


def default_models() -> dict[str, ModelConfig]:
    """The portfolio's families on `auto`, and the rest of the zoo listed but off."""
    families = [family for family in {**SLOTS, **FAMILIES} if family != "mlp" or find_spec("torch")]
    return {family: ModelConfig(use="auto" if family in SLOTS else False) for family in families}


@dataclass(frozen=True, kw_only=True)
class Entry:
    """An entry of `models` that is in use, on this table."""

    name: str
    model: ModelConfig
    family: str
    shape: Shape
    effort: Effort
    user_key: str
    forecast: bool
    probed: bool  # the probe joins the blend, and stands for this family's first configuration
    time_to_spare: bool = False
    sets: tuple[str, ...] = ()  # those of `SETS` that this table has

    @property
    def slot(self) -> Slot:
        return SLOTS.get(self.family, OTHER_SLOT)

    @property
    def required(self) -> bool:
        return self.model.use is True

    @property
    def refit(self) -> bool:
        return self.time_to_spare if self.model.refit == "auto" else self.model.refit

    def configured(self, name: str, params: Mapping[str, object], seed: int = 0) -> Candidate:
        """The user's `params` hold whatever else is asked."""
        family = find_family(self.family)
        paced = {"learning_rate": self.effort.learning_rate * family.haste, "rounds": self.effort.most_rounds}
        full = (paced if family.boosts else {}) | dict(params) | self.model.params
        code = None if self.family in FAMILIES else self.user_key
        options = self.model.model_dump(include={"features", "seeds", "balance", "pseudo_labels", "level"})
        return Candidate(name=name, family=self.family, params=full, seed=seed, refit=self.refit, code=code, **options)

    def candidates(self) -> Iterator[Candidate]:
        """The known good configurations, and then the same again with other seeds, without end."""
        starts = find_family(self.family).starts(self.shape)
        levels: tuple[Level | None, ...] = (self.model.level,)
        sets: tuple[str, ...] = (self.model.features,)
        if not (self.required or self.model.params):
            levels = LEVELS.get(self.family, OTHER_LEVELS) if self.forecast and not self.model.level else levels
            sets = self.sets if self.sets and self.model.features == DEFAULT_SET else sets
            # Without the target means, the probe's configuration is a new model.
            skipped = self.probed and sets[0] != PLAIN_SET
            starts = starts[skipped:] + starts[:skipped]
        for number, start, level, features in zip(count(), cycle(starts), cycle(levels), cycle(sets)):
            name = f"{self.name}_{number + 1}" if number else self.name
            yield replace(self.configured(name, start, seed=number), level=level, features=features)

    @property
    def start_count(self) -> int:
        return len(find_family(self.family).starts(self.shape))

    def count_under(self, preset: str) -> int:
        wanted = self.slot.counts[("quick", "standard", "thorough").index(preset)]
        return 1 if self.required else min(wanted, self.start_count)


def entries(
    models: Mapping[str, ModelConfig],
    dataset: Dataset,
    plan: Plan,
    effort: Effort,
    user_key: str,
    time_limit: float | None = None,
) -> list[Entry]:
    """Those that the user asked for, and those on `auto` that suit the table."""
    found = []
    spare = (time_limit or 0) > PROBES_BEFORE_REFITS * plan.fit_seconds * dataset.fits_a_model()
    for name, model in models.items():
        if model.use is False:
            continue
        family = family_name(name, model)
        shape = shape_of(dataset, model.features, leaves=plan.leaves, reach=plan.reach)
        entry = Entry(
            name=name,
            model=model,
            family=family,
            shape=shape,
            effort=effort,
            user_key=user_key,
            forecast=dataset.series is not None,
            probed=family == "lightgbm" and plan.probe is not None,
            time_to_spare=spare,
            sets=tuple(each for each in SETS.get(family, ()) if each in dataset.tables),
        )
        unable = find_family(family).classification_only and shape.regression
        if unable and entry.required:
            raise OutfoldError(
                f"params.yaml: models.{name} only classifies, and this is a regression; set `use: false`."
            )
        if entry.required or (entry.slot.suits(shape) and not unable and (family != "mlp" or find_spec("torch"))):
            found.append(entry)
    if not found:
        raise OutfoldError("params.yaml: models has none that is in use and suits this table; set `use: true` on one.")
    # Only the linear model reads every word of a text, so it must not be the one that gives way when time is short.
    return sorted(found, key=lambda entry: not (entry.family == "linear" and entry.shape.has_text))


def under_preset(in_use: list[Entry], preset: str) -> list[Candidate]:
    chosen = [c for entry in in_use for _, c in zip(range(entry.count_under(preset)), entry.candidates(), strict=False)]
    return chosen or [next(in_use[0].candidates())]


def probe_member(plan: Plan, in_use: list[Entry]) -> list[Candidate]:
    """The probe's folds are already in the store, so it joins the blend for nothing."""
    own = next((entry for entry in in_use if entry.family == "lightgbm" and not entry.required), None)
    return [replace(Candidate(**plan.probe), name="probe", refit=own.refit)] if own and plan.probe else []
