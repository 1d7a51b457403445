"""The tables that `dvc plots` draws, as `stages/table.py` declares them."""

import csv
from collections.abc import Iterable
from pathlib import Path

from outfold.report.findings import Findings
from outfold.report.standings import ranked

MOST_BARS = 25


def write_plots(found: Findings, folder: Path) -> None:
    run, blend = found.run, found.blend
    models = [(name, run.scores["models"][name]) for name in ranked(run)[:MOST_BARS]]
    predicted, actual = found.calibration
    # DVC refuses a table without rows, so those that can be empty say so in one.
    _write(folder / "leaderboard.csv", ("model", "score"), [(f"blend: {blend.name}", blend.score), *models])
    _write(folder / "folds.csv", ("fold", "score"), found.folds.items() or [(0, blend.score)])
    _write(folder / "calibration.csv", ("predicted", "actual"), zip(predicted.tolist(), actual.tolist(), strict=True))
    _write(folder / "importance.csv", ("feature", "share"), list(found.importance.items())[:MOST_BARS] or [("none", 0)])


def _write(path: Path, header: tuple[str, str], rows: Iterable[tuple[object, float]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        # DVC pastes these cells into a script element, which "</script>" in a name would end.
        cells = [(str(name).replace("<", "\N{FULLWIDTH LESS-THAN SIGN}"), value) for name, value in rows]
        csv.writer(file).writerows([header, *cells])
