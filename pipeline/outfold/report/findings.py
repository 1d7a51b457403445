"""Everything that the report says about a run, worked out once."""

from dataclasses import dataclass

import numpy as np

from outfold.report import classes, residuals, standings
from outfold.report.charts import Chart
from outfold.report.outliers import box_plots
from outfold.report.run import Run
from outfold.report.segments import Segment, worst_segments
from outfold.report.shifts import Shift, shifts
from outfold.report.tuning import Sweep, sweeps
from outfold.report.verdict import Verdict, verdict


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    run: Run
    blend: standings.Standing
    leaderboard: list[standings.Standing]
    folds: dict[int, float]
    correlations: dict[str, list[float]]
    charts: list[Chart]
    calibration: tuple[np.ndarray, np.ndarray]  # predicted and actual
    confusions: list[classes.Confusion]
    places: dict[str, float]
    importance: dict[str, float]  # the largest first
    shifts: list[Shift]
    boxes: list[Chart]
    sweeps: list[Sweep]
    verdict: Verdict
    segments: list[Segment]

    @classmethod
    def of(cls, run: Run) -> Findings:
        kind = run.prepared.truth.task.kind
        numbers = kind in ("regression", "ordinal")
        return cls(
            run=run,
            blend=standings.blend_standing(run),
            leaderboard=standings.leaderboard(run),
            folds=standings.fold_scores(run),
            correlations=standings.error_correlations(run),
            charts=residuals.residual_charts(run) if numbers else classes.class_charts(run),
            calibration=residuals.value_calibration(run) if numbers else classes.class_calibration(run),
            confusions=[] if kind == "regression" else classes.confusions(run),
            places=classes.places(run),
            importance=dict(sorted(run.plan.importance.items(), key=lambda pair: -pair[1])),
            shifts=shifts(run),
            boxes=box_plots(run),
            sweeps=sweeps(run),
            verdict=verdict(run.plan),
            segments=worst_segments(run),
        )

    @property
    def drifting(self) -> list[Shift]:
        """Those that the folds do not already allow for."""
        return [shift for shift in self.shifts if shift.drifts and not shift.expected]
