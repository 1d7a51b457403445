"""Out-of-fold and test predictions of every base model and finished trial."""

import logging
from concurrent.futures import Future, as_completed, wait
from dataclasses import asdict, replace

from outfold.digests import digest
from outfold.errors import ModelError
from outfold.execution.candidate import Candidate
from outfold.execution.outcome import Outcome
from outfold.execution.runner import Runner
from outfold.files import read_json
from outfold.members import Member, save_members
from outfold.search.portfolio import probe_member, under_preset
from outfold.search.timetable import Timetable
from outfold.stages.context import Context
from outfold.terminal import progress

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    budget, dataset, in_use, deadline = context.config.budget, context.dataset, context.entries, context.deadline
    refits = {entry.name: entry.refit for entry in in_use}
    trials = [
        replace(Candidate(**trial["candidate"]), refit=refits[name])
        for name, listed in read_json(context.project.made_by("tune") / "trials.json").items()
        for trial in listed
        if trial["candidate"]
    ]
    known = [*probe_member(context.plan, in_use), *trials]
    fixed = [] if deadline.exists else under_preset(in_use, budget.preset)
    total = None if deadline.exists else sum(dataset.fits_a_model(each.refit) for each in fixed + known)
    with progress("train", total, deadline) as advance, Runner(dataset, context.store, budget, advance) as runner:
        futures = [runner.submit(candidate) for candidate in fixed + known]
        if deadline.exists:
            # A trial's seconds are a far ceiling, which the timetable would take for what its refit needs.
            wait(futures[len(futures) - len(trials) :])
            record = (
                context.project.plans / f"train-{digest(dict(dataset.keys), budget.time_limit, budget.device)}.json"
            )
            futures = Timetable(runner, in_use, context.plan.fit_seconds, deadline, record).run() + futures
        _wait_for(futures, [entry.name for entry in in_use if entry.required or entry.model.params])
        log.info("Made %d fits; the rest were in the store.", runner.fitted)
    members = {}
    for outcome in (future.result() for future in futures if not future.exception()):
        about = {"candidate": asdict(outcome.candidate), "seconds": round(outcome.seconds, 2), "folds": outcome.keys}
        name = outcome.candidate.name
        members[name + "_" * (name in members)] = Member(context.prepared.own(outcome.predictions), about)
    save_members(members, context.out)


def _wait_for(futures: list[Future[Outcome]], required: list[str]) -> None:
    """A model that the user neither asked for nor configured may fail, as long as another is left."""
    for future in as_completed(futures):
        try:
            outcome = future.result()
        except ModelError as fault:
            if fault.model in required or all(other.exception() for other in futures):
                raise
            log.warning("%s. The run goes on without it.", fault)
        else:
            log.info("%-24s loss %.5g in %.1f s", outcome.candidate.name, outcome.loss, outcome.seconds)
