"""`report.html`, and the tables of `dvc plots`."""

import logging
import math

from outfold.files import read_json, write_text
from outfold.judging import make_judge
from outfold.library import library_members
from outfold.members import load_members
from outfold.report import Findings, Run, page, write_plots
from outfold.report.words import enumerated, number
from outfold.stages.context import Context

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    found = Findings.of(finished_run(context))
    write_plots(found, context.out)
    write_text(context.project.report, page(found))
    blend = found.blend
    spread = f"95% interval {number(blend.low, 5)} to {number(blend.high, 5)}"
    spread = spread if math.isfinite(blend.low) else "too few rows or groups for an interval"
    log.info("cv: %s %s, %s.", found.run.judge.metric.name, number(blend.score, 5), spread)
    if drifting := found.drifting:
        names = enumerated([shift.column for shift in drifting])
        log.warning(
            "%s can tell train from test (AUC up to %.2f), so test may score unlike cv.", names, drifting[0].auc
        )
    log.info("Wrote %s", context.project.report)


def finished_run(context: Context) -> Run:
    project, config = context.project, context.config
    scores = read_json(project.made_by("blend") / "scores.json")
    return Run(
        prepared=context.prepared,
        judge=make_judge(project, config, context.prepared),
        plan=context.plan,
        members=load_members(project.made_by("train")) | library_members(project, context.prepared),
        blend=load_members(project.made_by("blend"))[scores["chosen"]].predictions,
        scores=scores,
        trials=read_json(project.made_by("tune") / "trials.json"),
        rule=read_json(project.made_by("submit") / "decision.json")["rule"],
        sealed_score=read_json(project.metrics).get("sealed"),
        budget=config.budget,
        seed=config.seed,
    )
