"""The metric's decision rule, applied: `submission.csv` and `metrics.json`. It uploads nothing."""

import logging
from collections.abc import Mapping
from typing import Any

from outfold.files import read_json, write_json
from outfold.judging import make_judge
from outfold.members import load_members
from outfold.stages.context import Context
from outfold.tables import write_submission

log = logging.getLogger(__name__)

LEADERBOARD_MODELS = 8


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
    for line in _leaderboard_lines(metrics, scores, judge.metric.name, judge.metric.greater_is_better):
        log.info("%s", line)
    if scores["doubtful"]:
        log.warning("cv may be flattered by %s; the blend stage says why.", ", ".join(scores["doubtful"]))
    log.info("Submitted as: %s.", rule)
    log.info("Wrote %s", project.submission)


def _leaderboard_lines(metrics: Mapping[str, Any], scores: Mapping[str, Any], metric: str, greater: bool) -> list[str]:
    chosen, weights = scores["chosen"], scores["weights"][scores["chosen"]]
    models = sorted(metrics["models"].items(), key=lambda pair: pair[1], reverse=greater)
    lines = ["", f"{'':28}{metric:>12}  weight", f"{'blend: ' + chosen:28}{metrics['cv']:12.5f}"]
    lines += [f"{name:28}{score:12.5f}  {weights.get(name, 0):6.2f}" for name, score in models[:LEADERBOARD_MODELS]]
    if len(models) > LEADERBOARD_MODELS:
        lines.append(f"and {len(models) - LEADERBOARD_MODELS} more models in metrics.json")
    if "sealed" in metrics:
        lines.append(f"{'on the sealed holdout':28}{metrics['sealed']:12.5f}")
    return [*lines, ""]
