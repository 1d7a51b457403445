"""Typed train and test rows, the task, and the folds."""

import logging

from outfold.metrics import find_metric
from outfold.preparing import prepare_competition, summary
from outfold.stages.context import Context
from outfold.tables import Competition, load_competition

log = logging.getLogger(__name__)


def run(context: Context, competition: Competition | None = None) -> None:
    config = context.config
    competition = competition or load_competition(context.project.raw, config.data, find_metric(config.metric).expects)
    prepared = prepare_competition(competition, context.project, config)
    for line in [*competition.notes, *summary(prepared)]:
        log.info("%s", line)
    for line in prepared.warnings:
        log.warning("%s", line)
    prepared.save(context.out)
