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
from outfold.search.portfolio import Entry

# The first round shares out this much of the time, so that some is left for the families that turn out to matter.
FIRST_ROUND = 0.8
MOST_A_FAMILY = 8
# A fit overruns its seconds by its last stop, and has its fold to cut before its first.
OVERRUN = 1.04
SHORTEST_FIT = 0.04
STALL_SECONDS = 2.0
WEIGHING_CELLS = 30_000


class Timetable:
    """Every launch is written down, so a rerun replays the same candidates and finds their folds in the store."""

    def __init__(self, runner: Runner, in_use: list[Entry], fit_seconds: float, deadline: Deadline, path: Path) -> None:
        self.runner, self.in_use, self.fit_seconds, self.deadline, self.path = (
            runner,
            in_use,
            fit_seconds,
            deadline,
            path,
        )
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
        waiting = [entry for entry in unfinished if not self.launched[entry.name]]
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
        workers, fits = self.runner.workers.count, self.runner.dataset.fits_a_model
        left = self.deadline.left() - self.runner.seconds_promised() / workers
        return left / OVERRUN / np.ceil(fits / workers) if fits > 1 else left / OVERRUN

    def _first_launch(self, entry: Entry, later: list[Entry]) -> None:
        def seconds_each(rivals: list[Entry]) -> float:
            portion = entry.slot.share / sum(other.slot.share for other in [entry, *rivals])
            affordable = self._affordable()
            if rivals:
                return affordable * portion * FIRST_ROUND
            # The last in line leaves half to the second round, if anything could run in it.
            return affordable / 2 if len(self.in_use) > 1 and affordable > 2 * self._least(entry) else affordable

        # When time is short, fewer models run and those finish: the last in line give way first.
        affordable, rivals = self._affordable(), list(later)
        for other in reversed(later):
            portion = other.slot.share / sum(each.slot.share for each in [entry, *rivals])
            if not other.required and affordable * portion * FIRST_ROUND < self._least(other):
                rivals.remove(other)
        needed = entry.required or not any(self.launched.values())
        if needed or seconds_each(rivals) >= self._least(entry):
            # Loading a library stalls the running fits for up to a second, which short ones cannot spare.
            for each in [entry, *rivals] if seconds_each(rivals) < STALL_SECONDS else [entry]:
                load_libraries(each.family)
            self._launch(entry, seconds_each(rivals))

    def _later_launch(self, open_entries: list[Entry]) -> bool:
        affordable = self._affordable()
        done = {
            name: [future.result() for future in futures if future.done() and not future.exception()]
            for name, futures in self.launched.items()
        }
        able = [
            entry
            for entry in open_entries
            if done[entry.name] and len(self.launched[entry.name]) < _most(entry) and affordable > self._least(entry)
        ]
        if not able:
            return False
        use = _usefulness([outcome for outcomes in done.values() for outcome in outcomes])

        def promise(entry: Entry) -> float:
            weight = sum(use[outcome.candidate.name] for outcome in done[entry.name])
            cost = max(done[entry.name][-1].seconds / self.runner.dataset.fits_a_model, self.fit_seconds / 4)
            launches = len(self.launched[entry.name])
            # Another configuration may suit the table where the first did not; another seed will not.
            hope = 0.06 if launches < entry.start_count else 0.01
            return (weight + hope) / launches**1.5 / cost**0.4

        entry = max(able, key=promise)
        # A second configuration is worth having only if it is about as strong as the first.
        took = done[entry.name][0].seconds / self.runner.dataset.fits_a_model
        wanted = max(1.5 * took, self._least(entry), affordable / 4)
        self._launch(entry, affordable if affordable < 1.6 * wanted else wanted)
        return True

    def _least(self, entry: Entry) -> float:
        return max(SHORTEST_FIT, entry.slot.setup, max(entry.slot.least, 0.5) * self.fit_seconds)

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
