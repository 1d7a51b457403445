"""The findings as one page of HTML, with no script and nothing to fetch."""

import math
from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from outfold.errors import inert
from outfold.report import words
from outfold.report.advice import advice
from outfold.report.findings import Findings
from outfold.report.shifts import compared
from outfold.report.standings import Standing, fold_chart

LONGEST_TEXT = 1_000  # a cell of a table can hold a whole document


def page(found: Findings) -> str:
    environment = Environment(
        loader=PackageLoader("outfold.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: inert(value[:LONGEST_TEXT]) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": words.number, "percent": words.percent, "plain": words.plain}
    environment.filters["thousands"] = "{:,.0f}".format
    environment.tests["known"] = math.isfinite
    run = found.run
    return environment.get_template("page.html").render(
        found=found,
        run=run,
        advice=advice(found),
        fold_chart=fold_chart(run, found.folds, found.blend.score) if len(found.folds) > 1 else None,
        compared=compared(run, found.shifts) if found.shifts else [],
        across=_across([found.blend, *found.leaderboard]),
    )


def _across(standings: list[Standing]) -> Callable[[float], float]:
    """From a score to its place, in per cent, on an axis that holds every interval."""
    ends = [end for each in standings for end in (each.low, each.score, each.high) if math.isfinite(end)]
    low, high = min(ends, default=0), max(ends, default=0)
    return lambda score: round(100 * (score - low) / (high - low), 1) if high > low else 50
