"""Folds that resemble the test set, and the means to judge how far a score can be trusted."""

from outfold.validation.comparison import Comparison, compare
from outfold.validation.folds import fold_numbers, make_folds, request_for, seal_rows
from outfold.validation.future import horizon, time_column
from outfold.validation.leaks import leak_warnings
from outfold.validation.shift import Adversary, ColumnDrift, adversarial, drift
from outfold.validation.storage import load_folds, save_folds
from outfold.validation.uncertainty import interval

__all__ = [
    "Adversary",
    "ColumnDrift",
    "Comparison",
    "adversarial",
    "compare",
    "drift",
    "fold_numbers",
    "horizon",
    "interval",
    "leak_warnings",
    "load_folds",
    "make_folds",
    "request_for",
    "save_folds",
    "seal_rows",
    "time_column",
]
