"""The page and the tables of `dvc plots`, for every kind of task."""

import csv
import logging
import re
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from projects import scores, succeeds

from outfold.members import Member
from outfold.report import Findings, page
from outfold.report.advice import advice
from outfold.report.charts import Chart, Series
from outfold.report.words import number
from outfold.stages.table import PLOTS
from outfold.task import Predictions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:outfold.report")

SECTIONS = ["next", "leaderboard", "blend", "predictions", "features", "drift", "outliers", "tuning", "fit", "segments"]
CURVES = ["ROC", "Precision and recall", "Calibration", "Confusion matrix"]
RESIDUALS = ["Actual against predicted", "Residuals", "Spread of the residuals"]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts += [data] * (self.lasttag != "style")


def test_every_task_gets_a_whole_page_that_needs_nothing_else(finished, case):
    done = finished(case)
    parsed = Parsed(done.html)
    assert [about["id"] for tag, about in parsed.tags if tag == "section"] == SECTIONS
    assert number(scores(done.project)["cv"], 5) in parsed.texts
    assert len(done.html.encode()) < 500_000
    assert not {tag for tag, _ in parsed.tags} & {"script", "img", "link", "iframe"}
    assert all(about["href"][1:] in SECTIONS for _, about in parsed.tags if "href" in about)
    assert not re.search(r"\b(nan|inf(?!])|None(?! of))\b|url\(|@import", done.html)


def test_every_task_gets_the_tables_that_dvc_draws(finished, case):
    for name, how in PLOTS.items():
        with (finished(case).project.made_by("report") / name).open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        assert set(rows[0]) == set(re.findall(r"\b[xy]: (\w+)", how))
        assert all(np.isfinite(float(list(row.values())[1])) and "<" not in str(row) for row in rows)


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("binary", [*CURVES, "Correlation of the members' errors", "The sealed rows"]),
        ("multiclass", [*CURVES, "(others)"]),
        ("multilabel", [*CURVES, "Confusion matrix: b"]),
        ("top_k", [*CURVES, "not listed"]),
        ("ordinal", [*RESIDUALS, "Confusion matrix"]),
        ("multi_target", ["Residuals: a", "Residuals: b"]),
        ("forward", [*RESIDUALS, "log(1 + y)", "are validated", "Expected: the folds are split"]),
        ("tuned", ["of 8 trials", "best so far", "Parameter importance", "max_depth"]),
    ],
)
def test_each_task_has_its_own_charts(finished, name, titles):
    text = "".join(Parsed(finished(name).html).texts)
    assert [title for title in titles if title not in text] == []


@pytest.mark.parametrize("name", ["markup", "markup_values"])
def test_names_and_labels_stay_text(finished, markup, name):
    parsed = Parsed(finished(name).html)
    assert any(markup in text for text in parsed.texts)
    assert not any("onerror" in about for _, about in parsed.tags)


def test_the_stage_logs_the_interval_and_warns_of_drift(finished):
    done = finished("planted")
    line, warning, _ = done.log
    assert f"95% interval {number(done.found.blend.low, 5)} to" in line.getMessage()
    assert warning.levelno == logging.WARNING and warning.getMessage().startswith('"noise" can tell train from test')
    for quiet in ("binary", "forward", "candidates"):  # the last two drift in what splits their folds
        assert logging.WARNING not in [record.levelno for record in finished(quiet).log]


def test_a_second_report_has_the_same_bytes(finished):
    assert page(finished("binary").found) == finished("binary").html


def test_the_stage_loads_no_library_of_models(finished):
    code = (
        "import sys; from outfold.stages.runner import run_for_dvc; run_for_dvc('report');"
        "print({'sklearn', 'scipy', 'lightgbm', 'optuna', 'pandas', 'torch'} & set(sys.modules))"
    )
    assert succeeds(finished("tuned").project.root, sys.executable, "-c", code).stdout.endswith("set()\n")


@pytest.mark.parametrize("level", [0.0, 0.5, None], ids=["zero", "constant", "perfect"])
@pytest.mark.parametrize("name", ["binary", "planted"])
def test_degenerate_predictions_still_give_a_page(finished, name, level):
    run = finished(name).found.run
    odd = Predictions(oof=run.prepared.truth.y * (level is None) + (level or 0), test=run.blend.test)
    plan = run.plan.model_copy(update={"importance": {}, "fit_loss": 0.0, "valid_loss": 0.0})
    html = page(Findings.of(replace(run, blend=odd, plan=plan, members=dict.fromkeys(run.members, Member(odd)))))
    assert "found no split worth making" in html and not re.search(r"\b(nan|inf)\b", html)


def test_hundreds_of_members_leave_the_best_and_the_heaviest(finished):
    run = finished("binary").found.run
    models = {f"library/m{at}": 0.9 - at / 1000 for at in range(300)}
    member = Member(run.blend, {"doubts": ["its folds are unknown"]})
    weights = {run.scores["chosen"]: dict.fromkeys(models, 0.0) | {"library/m299": 1.0}}
    scored = run.scores | {
        "models": models,
        "weights": weights,
        "doubtful": ["library/m299"],
        "warnings": ["old is left out"],
    }
    found = Findings.of(replace(run, members=dict.fromkeys(models, member), scores=scored))
    assert [each.name for each in found.leaderboard] == [f"library/m{at}" for at in [*range(11), 299]]
    assert '"library/m299" may flatter cv: its folds are unknown' in advice(found)[0].evidence
    assert "288 more in metrics.json" in page(found) and "old is left out" in page(found)


@pytest.mark.parametrize(
    "values", [[0], [7, 7], [-1e300, 1e300], [1e-300, 2e-300], [1e9, 1e9 + 3], [1, np.nan, np.inf]]
)
def test_a_chart_keeps_any_values_in_view_and_its_ticks_distinct(values):
    parsed = Parsed(Chart(title="", series=[Series(values, values, "dots")]).svg())
    dots = [about for tag, about in parsed.tags if tag == "circle"]
    assert len(dots) == np.isfinite(values).sum()
    assert all(0 <= float(dot["cx"]) <= 340 and 0 <= float(dot["cy"]) <= 270 for dot in dots)
    assert len(set(parsed.texts)) == len(parsed.texts) / 2 >= 2
