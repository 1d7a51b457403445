"""The metric's decision rule, applied: `submission.csv` and `metrics.json`. It uploads nothing."""

import logging

from outfold.files import read_json, write_json
from outfold.judging import make_judge
from outfold.members import load_members
from outfold.stages.context import Context
from outfold.tables import write_submission
from outfold.terminal import leaderboard_lines

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    project, prepared = context.project, context.prepared
    judge = make_judge(project, context.config, prepared)
    scores = read_json(project.made_by("blend") / "scores.json")
    predictions = load_members(project.made_by("blend"))[scores["chosen"]].predictions
    answers = judge.answers(predictions).test
    table = prepared.form.table(prepared.truth.task, answers[: prepared.test_rows])
    metrics = {"cv": scores["blends"][scores["chosen"]], "models": scores["models"], "blends": scores["blends"]}
    if prepared.sealed:
        metrics["sealed"] = judge.metric.score(prepared.sealed, answers[prepared.test_rows :])
    write_submission(table, project.submission)
    project.stale_submission.unlink(missing_ok=True)
    write_json(project.metrics, metrics)
    rule = judge.rule(predictions)
    write_json(context.out / "decision.json", {"rule": rule, "greater_is_better": judge.metric.greater_is_better})
    for line in leaderboard_lines(metrics, scores, judge.metric.name, judge.metric.greater_is_better):
        log.info("%s", line)
    if scores["doubtful"]:
        log.warning("cv may be flattered by %s; the blend stage says why.", ", ".join(scores["doubtful"]))
    log.info("Submitted as: %s.", rule)
    log.info("Wrote %s", project.submission)
