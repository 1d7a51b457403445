"""Sums, differences, products and ratios of pairs of columns, and statistics across a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field

from outfold_features.base import Columns, Step
from outfold_features.frames import floats, numbers, span

OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@dataclass(eq=False)
class Arithmetic(Step):
    """Each operation on each pair, and the exact `terms` such as ["a", "/", "b"]. With neither, on all pairs."""

    pairs: Sequence[Annotated[Sequence[str], Field(min_length=2, max_length=2)]] | None = None
    operations: Sequence[Literal["+", "-", "*", "/"]] = ("+", "-", "*", "/")
    terms: Sequence[Annotated[Sequence[str], Field(min_length=3, max_length=3)]] | None = None

    def named_columns(self) -> list[str]:
        listed = [*(self.pairs or ()), *(self.terms or ())]
        return list(dict.fromkeys(name for term in listed for name in (term[0], term[-1])))

    def check_options(self) -> None:
        super().check_options()
        for term in self.terms or ():
            if term[1] not in OPERATIONS:
                raise ValueError(f"Arithmetic: terms holds {list(term)}; its middle must be one of + - * /.")

    def _transform(self, frame: pl.DataFrame) -> Columns:
        everything = self.pairs is None and self.terms is None
        pairs = combinations(frame.columns, 2) if everything else self.pairs or ()
        terms = [*((a, operation, b) for a, b in pairs for operation in self.operations), *(self.terms or ())]
        values = {name: numbers(frame[name]) for name in (frame.columns if everything else self.named_columns())}
        for a, operation, b in terms:
            yield floats(f"{_operand(a)}{operation}{_operand(b)}", OPERATIONS[operation](values[a], values[b]))


def _operand(name: str) -> str:
    """Without brackets, a-b times c and a minus b*c would share a name."""
    return f"({name})" if any(sign in name for sign in OPERATIONS) else name


RowStatistic = Literal["sum", "mean", "std", "min", "max", "zeros", "nonzeros"]


@dataclass(eq=False)
class RowStats(Step):
    """Statistics of each row's known values."""

    statistics: Sequence[RowStatistic] = ("sum", "mean", "std", "max", "nonzeros")

    def _transform(self, frame: pl.DataFrame) -> Columns:
        # Column by column, so that a wide table is never copied whole.
        count, total, zeros, squares = np.zeros((4, frame.height))
        low, high = np.full((2, frame.height), np.nan)
        for values in map(numbers, frame):
            present = ~np.isnan(values)
            count += present
            zeros += values == 0
            np.add(total, values, out=total, where=present)
            np.fmin(low, values, out=low)
            np.fmax(high, values, out=high)
        mean = total / count
        if "std" in self.statistics:
            for values in map(numbers, frame):
                squares += np.fmax((values - mean) ** 2, 0)
        std = np.sqrt(squares / count)
        found = {"sum": total, "mean": mean, "std": std, "min": low, "max": high}
        found |= {"zeros": zeros, "nonzeros": count - zeros}
        return [floats(f"row_{name}({span(frame.columns)})", found[name]) for name in self.statistics]
