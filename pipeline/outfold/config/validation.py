"""The `validation` section: how training rows are divided into folds."""

from typing import Literal, Self

from pydantic import Field, model_validator

from outfold.config.section import Section

Scheme = Literal[
    "auto",
    "kfold",
    "stratified",
    "repeated",
    "grouped",
    "stratified_grouped",
    "time_blocks",
    "forward",
    "last_row",
    "holdout",
    "leave_one_out",
    "column",
]


class ValidationConfig(Section):
    scheme: Scheme = "auto"
    """auto (like the test set), kfold, stratified, grouped, forward, holdout, or another in docs/validation.md."""
    folds: int | None = Field(default=None, ge=2)
    """Number of folds; null means 8 under 3,000 rows, 5 under 30,000, 4 under a million, else 3; 3 for many targets."""
    repeats: int = Field(default=1, ge=1)
    """How many times random folds are drawn; the scheme `repeated` reads 1 as 3."""
    gap: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Days (or units of a numeric data.time) left out before each forward window; null copies the gap before test."""
    holdout: float = Field(default=0.2, gt=0, lt=1)
    """Share of the rows that the scheme `holdout` validates."""
    column: str | None = None
    """Your own column of fold labels; rows where it is empty or -1 are only trained on."""
    sealed: float = Field(default=0.0, ge=0, le=0.5)
    """Share of the rows hidden from all training, search and tuning, and scored once to audit cv; 0 for none."""

    @model_validator(mode="after")
    def _column_goes_with_its_scheme(self) -> Self:
        if self.scheme == "column" and self.column is None:
            raise ValueError('scheme is "column" but column is null; name the column that holds your folds')
        if self.column is not None and self.scheme not in ("auto", "column"):
            raise ValueError(f'column is "{self.column}" but scheme is "{self.scheme}"; set scheme to column or auto')
        return self
