"""A finished project of each kind, made when a test first asks for it."""

import logging
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from projects import defaults, loans, make_project

from outfold.config.params import load_config
from outfold.project import Project
from outfold.report import Findings
from outfold.stages.context import Context
from outfold.stages.report import finished_run
from outfold.stages.runner import run_stages

MARKUP = '</script><img src=x onerror="document.title=1">$x^{$ & {{7*7}}'
TWO_MODELS = {"linear": {}, "naive_bayes": {}}


def noisy(count=400):
    rows = loans(count)
    return rows.with_columns(risk=pl.col("risk") + np.random.default_rng(5).normal(0, 0.5, count))


def graded(labels):
    ranks = (pl.col("risk").rank("ordinal") - 1) * len(labels) // pl.len()
    return noisy().with_columns(y=ranks.replace_strict(dict(enumerate(labels)))).drop("risk")


def planted():
    """Errors are five times as large in the harbour, test's `noise` has moved, and one income is absurd."""
    rows, scatter = loans(1200), np.random.default_rng(5).normal(0, 0.2, 1200)
    return rows.with_columns(
        y=pl.col("risk") + pl.when(pl.col("branch") == "harbour").then(5).otherwise(1) * scatter,
        noise=pl.col("noise") + 3 * (pl.col("id") >= 900),
        income=pl.when(pl.col("id") == 1000).then(500).otherwise("income"),
    ).drop("risk")


def awkward():
    """Three positives, and columns that are empty, flat, infinite, huge, unique, textual or only filled in test."""
    at, random = pl.col("id"), np.random.default_rng(0)
    words = [" ".join(random.choice(["late", "again", "paid", "in", "full"], 6 + k % 9)) for k in range(200)]
    return loans(200).select(
        pl.exclude("risk"),
        empty=pl.lit(None, pl.Float64),
        flat=1,
        flag=at % 2 == 0,
        endless=pl.when(at % 7 == 0).then(np.inf).otherwise("debt"),
        huge=pl.col("income") * 1e30,
        code=pl.format("A/{}", at),
        remark=pl.Series(words),
        stamp=pl.datetime(2024, 1, 1) + pl.duration(minutes=at * 37 % 200),
        later=pl.when(at >= 150).then("debt"),
        y=at.is_in([3, 50, 99]).cast(int),
    )


def cases():
    """Rows, targets and settings."""
    risk, days = pl.col("risk"), [date(2024, 1, 1) + timedelta(at // 2) for at in range(400)]
    weighted = defaults().with_columns(w=pl.col("id") % 4)
    named = graded([MARKUP + "a", MARKUP + "b", "c"]).with_columns(pl.col("branch") + MARKUP)
    return {
        "binary": (defaults(), ["y"], {"models": TWO_MODELS, "validation": {"folds": 3, "sealed": 0.2}}),
        "weighted": (weighted, ["y"], {"metric": "f1", "data": {"target": ["y"], "weight": "w"}}),
        "multiclass": (graded([f"c{at}" for at in range(14)]), ["y"], {"metric": "logloss", "models": TWO_MODELS}),
        "top_k": (graded(list("abcde")), ["y"], {"metric": "map@2"}),
        "candidates": (
            defaults().with_columns(user=pl.col("id") // 5),
            ["y"],
            {"metric": "map@2", "data": {"target": ["y"], "group": "user"}},
        ),
        "ordinal": (graded([1, 2, 3, 4]), ["y"], {"metric": "qwk"}),
        "multilabel": (noisy().select(pl.exclude("risk"), a=(risk > 0) * 1, b=(risk > 1) * 1), ["a", "b"], {}),
        "multi_target": (
            noisy().select(pl.exclude("risk"), a=risk * 1e9, b=risk * 1e-9),
            ["a", "b"],
            {"metric": "mae"},
        ),
        "forward": (noisy().select(pl.exclude("risk"), day=pl.Series(days), y=risk.exp()), ["y"], {"metric": "rmsle"}),
        "planted": (planted(), ["y"], {"metric": "rmse"}),
        "tuned": (
            defaults(),
            ["y"],
            {"models": {"naive_bayes": {}, "decision_tree": {"space": {"max_depth": {"low": 1, "high": 6}}}}}
            | {"tune": {"trials": 8}},
        ),
        "awkward": (awkward(), ["y"], {}),
        "tiny": (defaults(16), ["y"], {"validation": {"scheme": "leave_one_out"}}),
        "markup": (
            named.rename({"debt": MARKUP, "y": MARKUP + "y"}),
            [MARKUP + "y"],
            {"metric": "accuracy"},
        ),
        "markup_values": (planted().rename({"y": MARKUP})[:200], [MARKUP], {"metric": "rmse"}),
    }


@dataclass
class Finished:
    project: Project
    found: Findings
    html: str
    log: list[logging.LogRecord]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    every = cases()

    @cache
    def finish(name):
        rows, targets, settings = every[name]
        project, records = make_project(tmp_path_factory.mktemp(name), rows, targets, **settings), []
        logger = logging.getLogger("outfold.stages.report")
        logger.setLevel(logging.INFO)
        logger.addFilter(records.append)
        try:
            run_stages(project)
        finally:
            logger.removeFilter(records.append)
            logger.setLevel(logging.NOTSET)
        context = Context(project=project, config=load_config(project.params), out=project.state, started=0)
        return Finished(project, Findings.of(finished_run(context)), project.report.read_text("utf-8"), records)

    return finish


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        metafunc.parametrize("case", list(cases()))
