"""Folds that resemble the test set, and the means to judge how far a score can be trusted."""

from outfold.config.validation import ValidationConfig
from outfold.validation.folds import fold_numbers, make_folds, seal_rows
from outfold.validation.future import horizon, time_column
from outfold.validation.storage import load_folds, save_folds

__all__ = [
    "ValidationConfig",
    "fold_numbers",
    "horizon",
    "load_folds",
    "make_folds",
    "save_folds",
    "seal_rows",
    "time_column",
]
