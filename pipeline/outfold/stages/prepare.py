"""Typed train and test rows, the task, and the folds."""

import logging

from outfold.preparing import prepare_competition, read_competition, summary
from outfold.stages.context import Context

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    config = context.config
    competition = read_competition(context.project, config)
    prepared = prepare_competition(competition, context.project, config)
    for line in [*competition.notes, *summary(prepared)]:
        log.info("%s", line)
    for line in prepared.warnings:
        log.warning("%s", line)
    prepared.save(context.out)
