"""`report.html`."""

import html

from outfold.files import read_json, write_text
from outfold.stages.context import Context


def run(context: Context) -> None:
    metrics = read_json(context.project.metrics)
    scores = metrics["blends"] | metrics["models"]
    rows = "".join(f"<tr><td>{html.escape(name)}<td>{score:.5f}" for name, score in scores.items())
    write_text(
        context.project.report, f"<!doctype html><meta charset=utf-8><title>outfold</title><table>{rows}</table>"
    )
    write_text(context.out / "scores.csv", "".join(f"{score}\n" for score in scores.values()))
