"""Candidates in, outcomes out: each fit comes from the store, or goes to the workers and then into it."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from types import TracebackType

from outfold.config.budget import BudgetConfig
from outfold.digests import digest
from outfold.execution.candidate import REFIT, Candidate, Fit
from outfold.execution.dataset import Dataset
from outfold.execution.fitting import FoldResult
from outfold.execution.outcome import Outcome, assemble, common_stop
from outfold.execution.store import FoldStore
from outfold.execution.workers import open_workers
from outfold.models import find_family

MOST_CANDIDATES_IN_FLIGHT = 256
# A booster refitted on all rows goes this much further than its folds did.
REFIT_GROWTH = 1.15


class Runner:
    """`dataset` sizes the pool of workers and is the default for candidates."""

    def __init__(
        self, dataset: Dataset, store: FoldStore, budget: BudgetConfig, on_fit: Callable[[], None] = lambda: None
    ) -> None:
        self.dataset, self.store, self.on_fit, self.device = dataset, store, on_fit, budget.device
        self.workers = open_workers(budget, dataset)
        self.fitted = 0  # fits that were not found in the store
        self._waiters = ThreadPoolExecutor(MOST_CANDIDATES_IN_FLIGHT)
        self._running: dict[str, tuple[Fit, Future[FoldResult]]] = {}
        self._began: dict[str, float] = {}
        self._refits_due: list[Candidate] = []
        self._change = threading.Condition()

    def __enter__(self) -> Runner:
        if hasattr(signal, "siginterrupt"):  # not on Windows
            # Importing polars makes the system resume a wait after Ctrl-C, so it would go unheard until a fit ends.
            signal.siginterrupt(signal.SIGINT, True)
        return self

    def __exit__(self, kind: type[BaseException] | None, fault: object, trace: TracebackType | None) -> None:
        self.workers.close()
        self._waiters.shutdown(wait=False, cancel_futures=True)

    def submit(
        self, candidate: Candidate, folds: Sequence[int] | None = None, dataset: Dataset | None = None
    ) -> Future[Outcome]:
        """Without `folds`, all of them, and the refit if one is due."""
        dataset = dataset or self.dataset
        refit = folds is None and dataset.refits(candidate.refit)
        folds = range(len(dataset.folds.splits)) if folds is None else folds
        heads = range(len(dataset.heads.each))
        started = [{f: self._start(dataset, Fit(candidate=candidate, head=h, fold=f)) for f in folds} for h in heads]
        with self._change:
            self._refits_due += [candidate] * len(heads) * refit
        return self._waiters.submit(self._finish, dataset, candidate, started, refit)

    def run(self, candidates: Iterable[Candidate], folds: Sequence[int] | None = None) -> list[Outcome]:
        return [future.result() for future in [self.submit(candidate, folds) for candidate in candidates]]

    def wait_for_room(self) -> None:
        """Until no fit is queued, so that the next candidate can be chosen as late as possible."""
        with self._change:
            self._change.wait_for(lambda: len(self._running) < self.workers.count)

    def seconds_promised(self) -> list[float]:
        """For each worker, about how long the fits that it has or will get may still take."""
        with self._change:
            now, loads = time.monotonic(), [0.0] * self.workers.count
            spent = [(fit.candidate, now - self._began.get(key, now)) for key, (fit, _) in self._running.items()]
            for candidate, seconds in [*spent, *((candidate, 0.0) for candidate in self._refits_due)]:
                loads[loads.index(min(loads))] += max((candidate.seconds or 0) - seconds, 0)
        return loads

    def _note_beginnings(self) -> None:
        """Workers take fits in turn."""
        at_work = islice(self._running, self.workers.count)
        self._began = {key: self._began.get(key, time.monotonic()) for key in at_work}

    def _start(self, dataset: Dataset, fit: Fit) -> tuple[str, Future[FoldResult]]:
        candidate = fit.candidate
        key = digest(dataset.keys[candidate.features], candidate.identity(), fit.head, fit.fold, fit.stop, self.device)
        done: Future[FoldResult] = Future()
        with self._change:
            if key in self._running:
                return key, self._running[key][1]
        if found := self.store.get(key):
            done.set_result(found)
            self.on_fit()
            return key, done
        working = self.workers.submit(dataset, fit)
        with self._change:
            self._running[key] = fit, done
            self._note_beginnings()
            self.fitted += 1
        working.add_done_callback(partial(self._keep, key, done))
        return key, done

    def _keep(self, key: str, done: Future[FoldResult], working: Future[FoldResult]) -> None:
        try:
            self.store.put(key, working.result())
            done.set_result(working.result())
        except BaseException as fault:  # noqa: BLE001 - handed on, to whoever waits for this fit
            done.set_exception(fault)
        with self._change:
            self._running.pop(key, None)
            self._note_beginnings()
            self._change.notify_all()
        self.on_fit()

    def _finish(
        self,
        dataset: Dataset,
        candidate: Candidate,
        started: list[dict[int, tuple[str, Future[FoldResult]]]],
        refit: bool,
    ) -> Outcome:
        def results(head: int) -> dict[int, FoldResult]:
            return {fold: future.result() for fold, (_, future) in started[head].items()}

        try:
            stops = [common_stop(dataset, head, results(head)) for head in range(len(started))]
            for head, stop in enumerate(stops) if refit else ():
                stop *= REFIT_GROWTH if find_family(candidate.family).boosts else 1
                started[head][REFIT] = self._start(dataset, Fit(candidate=candidate, head=head, fold=REFIT, stop=stop))
        finally:
            with self._change:
                self._refits_due = [other for other in self._refits_due if other is not candidate]
        return Outcome(
            candidate=candidate,
            dataset=dataset,
            heads=tuple(assemble(dataset, head, results(head), stop) for head, stop in enumerate(stops)),
            keys=tuple(key for fits in started for key, _ in fits.values()),
        )
