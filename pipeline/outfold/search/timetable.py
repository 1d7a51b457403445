"""The portfolio under a time limit: each model gets its seconds as it is launched, and what is left flows on."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from outfold.digests import digest
from outfold.execution.candidate import Candidate
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.execution.workers import load_libraries
from outfold.files import read_json, write_json
from outfold.models import find_family
from outfold.sampling import some_rows
from outfold.search.effort import Deadline
from outfold.search.portfolio import Entry, Slot

# The second round, for the families that turn out to matter, claims time as if it were the last family in line.
SECOND_ROUND = Slot(share=2.0, least=2.5, counts=(0, 0, 0))
# A library is loaded only if this many times its loading is left.
LOADINGS = 8
MOST_A_FAMILY = 8
# A fit overruns its seconds by its last stop, and has its fold to cut before its first.
OVERRUN = 1.04
SHORTEST_FIT = 0.04
WEIGHING_CELLS = 30_000


class Timetable:
    """Every launch is written down, so a rerun replays the same candidates and finds their folds in the store."""

    def __init__(self, runner: Runner, in_use: list[Entry], fit_seconds: float, deadline: Deadline, path: Path) -> None:
        self.runner, self.in_use, self.path = runner, in_use, path
        self.fit_seconds, self.deadline = fit_seconds, deadline
        self.refits = runner.dataset.refits(any(entry.refit for entry in in_use))
        self.fits = runner.dataset.fits_a_model(self.refits)
        self.record: dict[str, dict] = {}
        with suppress(OSError, ValueError):  # none yet, or damaged
            self.record = read_json(path)
        self.launched: dict[str, list[Future[Outcome]]] = {entry.name: [] for entry in in_use}
        self.upcoming: dict[str, Iterator[Candidate]] = {entry.name: entry.candidates() for entry in in_use}

    def run(self) -> list[Future[Outcome]]:
        for entry in self.in_use:
            for written in self._page(entry)["launched"]:
                next(self.upcoming[entry.name])
                self.launched[entry.name].append(self.runner.submit(Candidate(**written)))
        unfinished = [entry for entry in self.in_use if not self._page(entry)["closed"]]
        waiting = self._loaded([entry for entry in unfinished if not self.launched[entry.name]])
        while waiting:
            self._first_launch(waiting.pop(0), waiting)
        while self._later_launch([entry for entry in unfinished if not entry.required]):
            pass
        for entry in unfinished:
            self._page(entry)["closed"] = True
        write_json(self.path, self.record)
        return [future for futures in self.launched.values() for future in futures]

    def _page(self, entry: Entry) -> dict:
        key = digest(entry.name, entry.model.model_dump(mode="json"), asdict(next(entry.candidates())))
        return self.record.setdefault(key, {"launched": [], "closed": False})

    def _affordable(self) -> float:
        """The most seconds that each fit of one more candidate could have, once a worker is free for it."""
        self.runner.wait_for_room()
        free = self.deadline.left() - np.array(self.runner.seconds_promised())
        # A refit waits for all the folds, so it takes a turn of every worker.
        fits = self.fits + self.refits * (len(free) - 1)
        # A worker can make k fits of up to a kth of its free time each.
        return float(np.sort(free / np.arange(1, fits + 1)[:, None], axis=None)[-fits]) / OVERRUN

    def _loaded(self, waiting: list[Entry]) -> list[Entry]:
        """Those whose libraries are worth loading. That comes first, since it would stall the running fits."""
        worthwhile: list[str] = []
        for entry in sorted(waiting, key=lambda entry: entry.slot.loading):
            if entry.required or not worthwhile or self.deadline.left() > LOADINGS * entry.slot.loading:
                load_libraries(entry.family)
                worthwhile.append(entry.name)
        return [entry for entry in waiting if entry.name in worthwhile]

    def _first_launch(self, entry: Entry, later: list[Entry]) -> None:
        claims = [(other.slot, other.required) for other in later]
        claims += [] if all(other.required for other in self.in_use) else [(SECOND_ROUND, False)]
        affordable, shares = self._affordable(), entry.slot.share + sum(slot.share for slot, _ in claims)
        # When time is short, fewer models run and those finish: the last in line give way first.
        for slot, required in reversed(claims):
            if not required and affordable * slot.share / shares < self._least(slot):
                shares -= slot.share
        seconds = affordable * entry.slot.share / shares
        if entry.required or not any(self.launched.values()) or seconds >= self._least(entry.slot):
            self._launch(entry, seconds)

    def _later_launch(self, open_entries: list[Entry]) -> bool:
        affordable = self._affordable()
        done = {
            name: [future.result() for future in futures if future.done() and not future.exception()]
            for name, futures in self.launched.items()
        }
        # A further configuration is worth having only if it is about as strong as the first.
        took = {name: outcomes[0].seconds / self.fits for name, outcomes in done.items() if outcomes}
        able = [
            entry
            for entry in open_entries
            if entry.name in took
            and len(self.launched[entry.name]) < _most(entry)
            and affordable > max(took[entry.name] / 2, self._least(entry.slot))
        ]
        if not able:
            return False
        use = _usefulness([outcome for outcomes in done.values() for outcome in outcomes])

        def promise(entry: Entry) -> float:
            weight = sum(use[outcome.candidate.name] for outcome in done[entry.name])
            cost = max(done[entry.name][-1].seconds / self.fits, self.fit_seconds / 4)
            launches = len(self.launched[entry.name])
            # Another configuration may suit the table where the first did not; another seed will not.
            hope = 0.06 if launches < entry.start_count else 0.01
            return (weight + hope) / launches**1.5 / cost**0.4

        entry = max(able, key=promise)
        wanted = max(1.5 * took[entry.name], self._least(entry.slot), affordable / 4)
        self._launch(entry, affordable if affordable < 1.6 * wanted else wanted)
        return True

    def _least(self, slot: Slot) -> float:
        return max(SHORTEST_FIT, slot.setup, max(slot.least, 0.5) * self.fit_seconds)

    def _launch(self, entry: Entry, seconds: float) -> None:
        candidate = replace(next(self.upcoming[entry.name]), seconds=round(max(float(seconds), SHORTEST_FIT), 3))
        self._page(entry)["launched"].append(asdict(candidate))
        write_json(self.path, self.record)
        self.launched[entry.name].append(self.runner.submit(candidate))


def _most(entry: Entry) -> int:
    return MOST_A_FAMILY if find_family(entry.family).random else entry.start_count


def _usefulness(outcomes: list[Outcome]) -> dict[str, float]:
    """Each outcome's share in a rough greedy blend."""
    heads, rows = outcomes[0].dataset.heads.each, outcomes[0].rows
    rows = rows[some_rows(len(rows), WEIGHING_CELLS // len(heads) // heads[0].outputs + 1)]
    picks, steps = np.zeros(len(outcomes)), 8
    for number, head in enumerate(head.take(rows) for head in heads):
        members = [outcome.heads[number].oof[rows] for outcome in outcomes]
        total = np.zeros_like(members[0])
        for step in range(1, steps + 1):
            best = int(np.argmin([head.loss((total + member) / step) for member in members]))
            total += members[best]
            picks[best] += 1
    return {outcome.candidate.name: pick / picks.sum() for outcome, pick in zip(outcomes, picks, strict=True)}
