"""An Optuna sweep of one model, which gives the same trials on any number of cores and after any interruption."""

import logging
import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from outfold.config.models import Dimension
from outfold.digests import digest
from outfold.errors import ClusterError, OutfoldError
from outfold.execution.candidate import Candidate
from outfold.execution.dataset import Dataset
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.models import find_family
from outfold.search.effort import Deadline
from outfold.search.journal import FORMAT, journal_path, open_journal
from outfold.search.portfolio import Entry

log = logging.getLogger(__name__)

TRIAL_RATE = 0.05
RANDOM_TRIALS = 6
CARRIED_OVER = 3
# A trial goes on past its first folds only if it is among this best share of all trials there.
SURVIVORS = 0.3


class Sweep:
    """Each batch is proposed from the batches before it alone, and written to the journal only as its trials end.

    So no trial is ever left running, and an interrupted batch is proposed again just as it was.
    """

    def __init__(self, entry: Entry, dataset: Dataset, folder: Path) -> None:
        self.entry, self.dataset, self.folder = entry, dataset, folder
        family = find_family(entry.family)
        space = {
            name: each for name, each in {**family.space, **entry.model.space}.items() if name not in entry.model.params
        }
        self.space = {name: _distribution(dimension) for name, dimension in space.items()}
        settings = entry.model.model_dump(mode="json", exclude={"use", "refit"})
        code = next(entry.candidates()).code
        self.study_name = f"{entry.name}-{digest(dataset.keys[entry.model.features], settings, code)[:12]}"
        self.starts = family.starts(entry.shape)
        self.base = self.starts[0] | ({"learning_rate": TRIAL_RATE} if family.boosts else {})

    def trials(self) -> list[FrozenTrial]:
        if not journal_path(self.folder, self.entry.name).exists():
            return []
        with open_journal(self.folder, self.entry.name) as storage:
            exists = self.study_name in optuna.get_all_study_names(storage)
            return optuna.load_study(study_name=self.study_name, storage=storage).trials if exists else []

    def run(
        self,
        runner: Runner,
        total: float,
        batch: int,
        deadline: Deadline,
        score: Callable[[Outcome], float],
        on_trial: Callable[[FrozenTrial], None] = lambda _: None,
    ) -> None:
        """Bring the study to `total` ended trials, or as near as the deadline allows."""
        if not self.space:
            raise OutfoldError(f"params.yaml: models.{self.entry.name} has nothing to tune; give it a `space`.")
        trials, seconds_a_batch = self.trials(), 0.0
        while len(trials) < total and deadline.left() > seconds_a_batch:
            first, left = len(trials) // batch * batch, deadline.left()
            proposed = self._propose(trials[:first], batch)[len(trials) - first : int(min(total - first, batch))]
            # Under a deadline no fit may outlast it, though few come near.
            seconds = left * runner.workers.count / (batch * self.dataset.fits_a_model()) if deadline.exists else None
            ended = self._evaluate(runner, trials, first, proposed, seconds, score)
            self._record(len(trials), ended)
            trials += ended
            for trial in ended:
                on_trial(trial)
            seconds_a_batch = (left - deadline.left()) * 0.7 if deadline.exists else 0
        if trials and all(trial.state == TrialState.FAIL for trial in trials):
            raise OutfoldError(f"every trial of {self.entry.name} failed; the last: {trials[-1].user_attrs['fault']}")

    def _propose(self, history: list[FrozenTrial], batch: int) -> list[dict[str, Any]]:
        seed = (self.dataset.seed * 1009 + len(history)) % 2**32
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS))
        study.add_trials(history)
        for params in self._known_good()[len(history) : len(history) + batch]:
            study.enqueue_trial(params)
        return [study.ask(self.space).params for _ in range(batch)]

    def _known_good(self) -> list[dict[str, Any]]:
        """The best of this model's other studies, then its family's starting configurations."""
        with open_journal(self.folder, self.entry.name) as storage:
            study = optuna.create_study(study_name=self.study_name, storage=storage, load_if_exists=True)
            if "starts" not in study.user_attrs:
                others = [name for name in optuna.get_all_study_names(storage) if name != self.study_name]
                ended = (
                    optuna.load_study(study_name=n, storage=storage).get_trials(states=[TrialState.COMPLETE])
                    for n in others[::-1]
                )
                latest = next((trials for trials in ended if trials), [])
                best = [trial.params for trial in sorted(latest, key=lambda trial: trial.values)[:CARRIED_OVER]]
                starts = [self._inside(params) for params in [*best, *self.starts]]
                study.set_user_attr("format", FORMAT)
                study.set_user_attr("starts", [each for k, each in enumerate(starts) if each not in starts[:k]])
            return list(study.user_attrs["starts"])

    def _inside(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Moved into the space. A choice that a start leaves out is the first; such a number is sampled."""
        inside = {}
        for name, space in self.space.items():
            if isinstance(space, CategoricalDistribution):
                inside[name] = params[name] if params.get(name, space) in space.choices else space.choices[0]
            elif isinstance(space, IntDistribution | FloatDistribution) and isinstance(params.get(name), int | float):
                inside[name] = type(space.low)(min(max(params[name], space.low), space.high))
        return inside

    def _evaluate(
        self,
        runner: Runner,
        trials: list[FrozenTrial],
        first: int,
        proposed: list[dict[str, Any]],
        seconds: float | None,
        score: Callable[[Outcome], float],
    ) -> list[FrozenTrial]:
        count = len(self.dataset.folds.splits)
        early = range(count - math.ceil(count / 5), count)
        candidates = [
            replace(self.entry.configured(f"{self.entry.name}_trial_{number}", self.base | params), seconds=seconds)
            for number, params in enumerate(proposed, start=len(trials))
        ]
        past = [trial.intermediate_values[0] for trial in trials[:first] if trial.intermediate_values]
        bar = np.quantile(past, SURVIVORS) if past else math.inf
        rungs = []
        for candidate, started in [(each, runner.submit(each, early)) for each in candidates]:
            survives = started.exception() is None and started.result().loss <= bar
            rungs.append((candidate, started, runner.submit(candidate, range(count)) if survives else None))
        return [self._ended(params, *rung, score) for params, rung in zip(proposed, rungs, strict=True)]

    def _ended(
        self,
        params: dict[str, Any],
        candidate: Candidate,
        early: Future[Outcome],
        whole: Future[Outcome] | None,
        score: Callable[[Outcome], float],
    ) -> FrozenTrial:
        about: dict[str, Any] = {"params": params, "distributions": self.space}
        try:
            about["intermediate_values"] = {0: early.result().loss}
            if whole is None:
                return optuna.trial.create_trial(state=TrialState.PRUNED, **about)
            outcome = whole.result()
        except ClusterError:
            raise
        except OutfoldError as fault:
            log.warning("A trial failed, and the sweep goes on: %s", fault)
            return optuna.trial.create_trial(state=TrialState.FAIL, user_attrs={"fault": str(fault)}, **about)
        kept = {
            "candidate": asdict(candidate),
            "score": score(outcome),
            "seconds": outcome.seconds,
            "folds": outcome.keys,
        }
        return optuna.trial.create_trial(value=outcome.loss, user_attrs=kept, **about)

    def _record(self, first: int, trials: list[FrozenTrial]) -> None:
        with open_journal(self.folder, self.entry.name) as storage:
            study = optuna.load_study(study_name=self.study_name, storage=storage)
            # Another run may just have written some of the same trials.
            study.add_trials(trials[max(len(study.get_trials(deepcopy=False)) - first, 0) :])


def described(number: int, trial: FrozenTrial) -> dict[str, Any]:
    """`loss` is what the sweep minimises: the training loss out of fold, which is steadier than most metrics."""
    kept = {key: trial.user_attrs.get(key) for key in ("score", "seconds", "fault", "candidate")}
    return {"number": number, "state": trial.state.name.lower(), "params": trial.params, "loss": trial.value, **kept}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.low is None or dimension.high is None:
        return CategoricalDistribution(dimension.choices or [])
    if isinstance(dimension.low, int) and isinstance(dimension.high, int):
        return IntDistribution(dimension.low, dimension.high, log=dimension.log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.log)
