"""`report.html` and the tables of `dvc plots`: what a finished run shows, and what to try next."""

from outfold.report.findings import Findings
from outfold.report.page import page
from outfold.report.plots import write_plots
from outfold.report.run import Run

__all__ = ["Findings", "Run", "page", "write_plots"]
