"""The search for features: probe, screen, prune, and keep each change only if the probe confirms it."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from outfold.config.budget import BudgetConfig
from outfold.config.features import FeaturesConfig, FeatureSet
from outfold.datasets import Source
from outfold.execution.machine import cores
from outfold.execution.outcome import common_stop
from outfold.execution.runner import Runner
from outfold.execution.store import FoldStore
from outfold.heads import Heads
from outfold.recipe.usual import with_usual_steps, without_useless
from outfold.recipe.workbench import Workbench
from outfold.search import pruning, variety
from outfold.search.effort import Deadline, Effort, effort_for
from outfold.search.identifiers import identifier_steps
from outfold.search.plan import Plan, Trial
from outfold.search.probe import Probe, gain_z, has_signal, probe_folds
from outfold.search.proposals import Proposer
from outfold.search.screen import Residuals
from outfold.search.selection import Selection

log = logging.getLogger(__name__)

# Of the time for this stage, the share that one run of the probe over all its folds may take.
PROBE_SHARE = 0.17
# Cells times outputs that a probe fit gets through in a second, about.
CELLS_A_SECOND = 3.3e6
FEWEST_SEARCH_ROWS = 15_000
MOST_PROBE_FITS = 40
MOST_LEAVES = 128
USUAL_REACH = 10.0
SCREEN_ROWS = 20_000


def make_plan(
    whole: Source, config: FeaturesConfig, budget: BudgetConfig, store: FoldStore, deadline: Deadline
) -> tuple[Plan, Workbench | None]:
    """The plan, and its columns if the search has made them for all the rows."""
    effort, prepared = effort_for(budget), whole.prepared
    rows, seconds, heads = effort.search_rows, None, Heads.of(prepared.truth, whole.loss).each
    fold_count = len(probe_folds(prepared.folds))
    if deadline.exists:
        fold_count = min(fold_count, max(1, MOST_PROBE_FITS // len(heads)))
        fits = fold_count * len(heads)
        seconds = max(0.05, round(PROBE_SHARE * deadline.left() * min(cores(), fits) / fits, 2))
        cells_a_row = (len(prepared.kinds) + 20) * heads[0].outputs
        rows = int(np.clip(CELLS_A_SECOND * seconds / cells_a_row, 5_000, rows))
    # A search on a few rows of a costly table finds nothing, and the models need its time.
    starved = rows < min(FEWEST_SEARCH_ROWS, prepared.train_rows / 3)
    # A sample that saves little is not worth losing the probe as a member of the blend.
    source = whole.sample(rows) if prepared.train_rows > 1.3 * rows else whole
    bench = source.workbench().following(FeatureSet(steps=config.steps, hide=config.hide))
    bench = without_useless(with_usual_steps(bench, prepared.id) if config.automatic else bench, prepared.id)
    for recipe in config.sets.values():  # so that a wrong step or column is refused before the search, not after it
        (bench if recipe.extends_default else source.workbench()).following(recipe)
    with Runner(source.dataset(bench), store, budget) as runner:
        folds = probe_folds(source.prepared.folds)[-fold_count:]
        probe = Probe(runner, folds, seconds, min(effort.most_rounds, 1000))
        search = FeatureSearch(source, bench, probe, deadline)
        if config.search and not starved:
            search.run(effort)
        if prepared.original:
            search.try_original()
    plan = search.plan(whole)
    if config.variety and not starved and variety.suits(prepared, search.bench):
        enough = prepared.train_rows >= variety.FEWEST_WIDE_ROWS
        wide = variety.wide_steps(search.proposer, heads[0].outputs) if enough else []
        plan = plan.model_copy(update={"plain": bool(search.bench.mean_keys), "wide": wide})
    return plan, search.bench if source is whole and not search.original[0] else None


class FeatureSearch:
    def __init__(self, source: Source, bench: Workbench, probe: Probe, deadline: Deadline) -> None:
        self.source, self.bench, self.probe, self.deadline = source, bench, probe, deadline
        self.best = probe.first()
        self.trials: list[Trial] = []
        self.screened = 0
        self._proposer: Proposer | None = None
        self.original: tuple[Any, list[list[str]]] = (None, [])
        self.seconds_a_trial = self.best.seconds / probe.runner.workers.count
        log.info("Probe: loss %.5g with %d leaves.", self.best.loss, probe.leaves)

    def run(self, effort: Effort) -> None:
        if effort.prunes:
            self.add_identifiers()
        for _ in range(effort.search_rounds):
            if not self.add_features(effort.candidates):
                break
        if effort.prunes:
            self.prune()

    @property
    def proposer(self) -> Proposer:
        self._proposer = self._proposer or Proposer(self.bench, self.best)
        return self._proposer

    def add_identifiers(self) -> None:
        if steps := identifier_steps(self.proposer, self.best):
            keys = dict.fromkeys(" ".join(key) for key in steps[0].options["keys"])
            self._try(f"encode {len(keys)} identifiers and pairs of them", keys, self.bench.applying(steps), 0.5)

    def add_features(self, candidates: int) -> bool:
        spare = self.deadline.less(1.2 * self.seconds_a_trial)
        if spare.left() < (0.2 if not self.trials else 1.0):
            return False
        residuals = Residuals.of(self.best)
        candidates = int(candidates * min(1, SCREEN_ROWS / residuals.slopes.size) ** 0.5)
        selection = Selection(residuals, candidates, spare.share(0.3))
        proposer = self.proposer
        time_column = self.source.prepared.time if self.source.prepared.time in self.bench.kinds else None
        selection.run(proposer, time_column, self.best.dataset.heads.each[0])
        self.screened += selection.screened
        if not selection.kept:
            log.info("Screened %d candidate features; none stood out.", selection.screened)
            return False
        bench = self.bench.applying(proposer.steps([proposal for proposal, _ in selection.kept]))
        found = {proposal.name: round(z, 1) for proposal, z in selection.kept}
        return self._try(f"add {len(found)} of {selection.screened} screened features", dict(found), bench, 0.5)

    def prune(self) -> None:
        # Drift hurts in test, where cv cannot see it, so those columns go unless cv clearly needs them.
        drifting = pruning.drifting(self.bench) if self.deadline.left() > self.seconds_a_trial else []
        if self.best.dataset.folds.forward and len(drifting) > 1:
            # The finest of the clocks lets trees copy the last days into the whole future.
            finest = max(drifting, key=lambda name: self.bench.frame[name].n_unique())
            self._try_hiding("drifting", lambda: [finest], -0.5, cost=1)
        self._try_hiding("drifting", lambda: drifting, -0.5, cost=1)
        if has_signal(self.best):
            # This seldom gains anything, so it is tried only with time to spare.
            self._try_hiding("weak or redundant", self._weak, 2.0, cost=8)

    def _weak(self) -> list[str]:
        shadowed = self.probe.on(pruning.with_shadows(self.best.dataset), self.probe.folds[-2:])
        return [*pruning.weak(shadowed), *pruning.correlated(self.best)]

    def _try_hiding(self, why: str, find: Callable[[], list[str]], bar: float, cost: float) -> None:
        if self.deadline.left() < cost * self.seconds_a_trial:
            return
        visible = self.bench.visible("number", "category", "code")
        names = dict.fromkeys(name for name in find() if name in visible)
        if 0 < len(names) < len(visible):
            self._try(f"leave out {len(names)} {why} columns", names, self.bench.hiding(names), bar)

    def try_original(self) -> None:
        own = [name for name in self.source.prepared.kinds if name in self.bench.visible("number", "category", "code")]
        ranked = sorted(own, key=lambda name: -self.best.importance.get(name, 0))
        means = [[name] for name in ranked[:20]] + [list(pair) for pair in combinations(ranked[:4], 2)]
        for use, keys in (("rows", []), ("means", means))[: 1 + bool(means)]:
            source = self.source.using_original(use, keys)
            bench = source.workbench().following(self.bench.recipe)
            kept = self.bench
            if self._try(f"use the original data set's {use}", {}, bench, 0.5, source):
                self.bench, self.original = kept, (use, keys)

    def _try(
        self, change: str, columns: dict[str, float | None], bench: Workbench, bar: float, source: Source | None = None
    ) -> bool:
        started = time.monotonic()
        outcome = self.probe.on((source or self.source).dataset(bench))
        self.seconds_a_trial, z = time.monotonic() - started, gain_z(outcome, self.best)
        self.trials.append(Trial(change=change, columns=columns, z=round(z, 2), kept=z > bar))
        log.info("Tried to %s: loss %.5g, %s.", change, outcome.loss, "kept" if z > bar else "not kept")
        if z > bar:
            self.bench, self.best, self._proposer = bench, outcome, None
        return z > bar

    def plan(self, whole: Source) -> Plan:
        best, dataset = self.best, self.best.dataset
        growth = whole.prepared.train_rows / self.source.prepared.train_rows
        complete = whole is self.source and len(self.probe.folds) == len(dataset.folds.splits)
        constants = [head.loss(np.tile(head.constant(), (len(head.y), 1))) for head in dataset.heads.each]
        valid_loss, fit_loss = best.loss, float(np.mean([result.fit_loss for result in best.results]))
        # Where the loss has long been flat, its very lowest point is luck.
        stops = [common_stop(dataset, number, head.results, slack=0.003) for number, head in enumerate(best.heads)]
        reach, seconds = float(np.mean(stops)), best.seconds / len(best.results)
        if seconds > 0.95 * (best.candidate.seconds or np.inf):  # it stopped for want of time
            reach = max(reach, USUAL_REACH)
        return Plan(
            recipe=self.bench.recipe,
            original=self.original[0],
            original_keys=self.original[1],
            # More rows carry larger trees and more rounds.
            leaves=min(round(self.probe.suggested_leaves * growth**0.7), MOST_LEAVES),
            reach=round(reach * growth**0.25, 2),
            fit_seconds=round(growth * seconds, 3),
            probe=asdict(best.candidate) if complete else None,
            importance={name: round(share, 5) for name, share in best.importance.items()},
            fit_loss=valid_loss if np.isnan(fit_loss) else fit_loss,
            valid_loss=valid_loss,
            constant_loss=float(np.mean(constants)),
            screened=self.screened,
            trials=self.trials,
        )
