"""Typing columns: each becomes Int64, Float64, Datetime or String."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables import cells as cell
from outfold.tables.cells import Reading, as_text, blanked, is_missing, probe, whole_if_possible, without_missing
from outfold.tables.dates import read_dates, read_iso_dates
from outfold.tables.names import counted, listed, quoted
from outfold.tables.numbers import BOOLEAN_WORDS, MAYBE_GROUPED, read_booleans, read_numbers
from outfold.task import ColumnKind

LARGEST = float(np.finfo(np.float32).max)  # boosters work in float32
STRAY_SHARE = 0.02
# Digits with few letters, or with a month's name: cheap to test, and most columns of labels fail.
NUMBER_OR_DATE = r"^([A-Z]{3})?\P{L}*\d([eET]\P{L}+)?\P{L}*([A-Z]{1,4}\P{L}*|[ap]m)?$|\d:\d\d|(?i:[a-z]{3})\W.*\d\d$"
READERS = {"number": read_numbers, "date": read_dates}
COLUMNS_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class _Unsettled:
    """A column whose distinct cells are read, but perhaps in two ways."""

    cells: pl.Series
    levels: pl.Series
    reading: Reading


class Typist:
    """Types the columns of one source, letting a column that proves a convention settle it for the others."""

    def __init__(self, config: DataConfig, source: str, kinds: Mapping[str, ColumnKind] | None = None) -> None:
        self.config, self.source = config, source
        self.kinds = config.kinds if kinds is None else kinds
        self.proven: dict[str, set[str]] = defaultdict(set)
        self.changes: dict[str, dict[str, int]] = defaultdict(dict)
        self.near_misses: dict[str, str] = {}

    def typed(self, columns: Iterable[pl.Series]) -> pl.DataFrame:
        """Columns come a few at a time, so that the text of each can be freed as soon as it is read."""

        def whole(column: pl.Series) -> pl.Series | _Unsettled:
            values = self._read(column)
            return values if isinstance(values, _Unsettled) else values.rechunk()

        read: dict[str, pl.Series | _Unsettled] = {}
        with ThreadPoolExecutor(COLUMNS_AT_ONCE) as pool:
            for batch in batched(columns, COLUMNS_AT_ONCE, strict=False):
                read.update(zip((column.name for column in batch), pool.map(whole, batch), strict=True))
        # Threads end in any order; the notes follow the columns'.
        self.near_misses = {name: self.near_misses[name] for name in read if name in self.near_misses}
        for what in sorted(self.changes):
            counts = self.changes.pop(what)
            self.changes[what] = {name: counts[name] for name in read if name in counts} | counts
        return pl.DataFrame(
            {name: self._settled(column) if isinstance(column, _Unsettled) else column for name, column in read.items()}
        )

    def notes(self) -> list[str]:
        notes = [
            f"Read {counted(sum(counts.values()), 'cell')} {what}, in {listed(counts)}."
            for what, counts in self.changes.items()
        ]
        if self.near_misses:
            notes.append(
                f"Kept {counted(len(self.near_misses), 'column')} of mostly numbers or dates as text, "
                f"{listed(self.near_misses)}, for cells such as {listed(self.near_misses.values())}; "
                "data.kinds changes that."
            )
        return notes

    def _count(self, what: str, before: pl.Series, after: pl.Series) -> pl.Series:
        if lost := after.null_count() - before.null_count():
            self.changes[what][before.name] = lost
        return after

    def _finite(self, column: pl.Series) -> pl.Series:
        if not column.dtype.is_float():
            return column
        return whole_if_possible(self._count("that are infinite, NaN or too large as missing", column, _finite(column)))

    def _read(self, column: pl.Series) -> pl.Series | _Unsettled:
        kind = self.kinds.get(column.name)
        if kind in ("category", "text", "code"):
            return self._labels(as_text(column))
        if column.dtype != pl.String:
            native = _native(column.fill_nan(None) if column.dtype.is_float() else column)
            if native.dtype != pl.String and kind in (None, "number" if native.dtype.is_numeric() else "date"):
                return self._finite(native)
            column = as_text(column)
        sample = probe(column)
        filled = sample.filter(~is_missing(sample)) if sample.cast(pl.Float64, strict=False).has_nulls() else sample
        if kind != "date" and (plain := self._plain_numbers(column, filled)) is not None:
            return self._finite(plain)
        if kind != "number" and (dates := read_iso_dates(column, sample)) is not None:
            return dates
        filled = without_missing(filled).drop_nulls().unique(maintain_order=True)
        if kind or _may_be_values(filled):
            values = self._values(column, filled, kind)
            if values is not None:
                return values
        return self._labels(column)

    def _plain_numbers(self, cells: pl.Series, sample: pl.Series) -> pl.Series | None:
        """The fast way, for a column that needs no cleaning."""
        whole = not sample.cast(pl.Int64, strict=False).has_nulls()
        if not whole and (
            sample.cast(pl.Float64, strict=False).has_nulls()
            or sample.str.contains(MAYBE_GROUPED).all()
            or _long_ids(sample)
        ):
            return None
        numbers = cells.cast(pl.Int64 if whole else pl.Float64, strict=False).rechunk()
        if numbers.null_count() > cells.null_count() and not is_missing(cells.filter(numbers.is_null()).unique()).all():
            return None
        if not whole and "." in "".join(sample.to_list()):
            self.proven["decimal"].add("point")
        return self._count("such as NA as missing", cells, numbers)

    def _values(self, column: pl.Series, sample: pl.Series, kind: ColumnKind | None) -> pl.Series | _Unsettled | None:
        levels = column.drop_nulls().unique(maintain_order=True)
        clean = without_missing(levels)
        cells = blanked(column, column.is_in(levels.filter(clean.is_null()).implode()))
        levels, clean = levels.filter(clean.is_not_null()), clean.drop_nulls()
        if kind != "date":
            for whole in (clean.cast(pl.Int64, strict=False), read_booleans(clean)):
                if not whole.has_nulls():
                    self._count("such as NA as missing", column, cells)
                    return _mapped(cells, levels, whole)
        for name, read in READERS.items():
            if kind not in (None, name) or (not kind and read(sample).under().count() < len(sample) / 2):
                continue
            reading = read(clean)
            strays = levels.filter(reading.under().is_null())
            if kind and len(strays) == len(levels):
                raise OutfoldError(
                    f"{self.source}: column {quoted(column.name)} should hold {name}s, but has {listed(strays, 3)}; "
                    "correct the file, or data.kinds in params.yaml."
                )
            if kind or _few_strays(cells, levels, strays):
                self._count("such as NA as missing", column, cells)
                self.proven[reading.key] |= reading.proven()
                return _Unsettled(cells, levels, reading)
            if len(strays) <= len(levels) / 5:
                self.near_misses[column.name] = strays[0]
        return None

    def _settled(self, column: _Unsettled) -> pl.Series:
        reading, name = column.reading, column.cells.name
        doubts, option = column.levels.filter(reading.doubtful()), getattr(self.config, reading.key)
        own = reading.proven()
        evidence = own or self.proven[reading.key]
        if len(own) == 1 or (option is None and len(evidence) == 1):
            (option,) = evidence
        if option is None and len(doubts):
            # With no sign of a decimal comma anywhere, 1.234 is what programs write.
            if evidence or doubts.cast(pl.Float64, strict=False).has_nulls():
                raise OutfoldError(
                    f"{self.source}: column {quoted(name)} has {quoted(doubts[0])}, which can be read in two ways; "
                    f"set data.{reading.key} in params.yaml to {' or '.join(reading.options)}."
                )
            option = "point"
        values = _mapped(column.cells, column.levels, reading.under(option))
        return self._finite(self._count("unlike their column's numbers or dates as missing", column.cells, values))

    def _labels(self, column: pl.Series) -> pl.Series:
        levels = column.unique()
        tidy = _tidy(levels)
        cells = column if tidy.equals(levels) else _tidy(column)
        longest = max(map(len, cell.NEVER_LABELS + cell.MAYBE_LABELS))
        short = tidy.filter(tidy.str.len_bytes() <= longest).unique()
        lower = short.str.to_lowercase()
        missing, maybe = short.filter(lower.is_in(cell.NEVER_LABELS)), short.filter(lower.is_in(cell.MAYBE_LABELS))
        # A lone NA or None may stand for missing, since no two levels become one; beside other gaps it is a label.
        if len(maybe) == 1 and missing.is_empty() and not cells.has_nulls():
            missing = maybe
        if missing.is_empty():
            return cells
        cells = blanked(cells, cells == "")
        return self._count("such as NA as missing", cells, blanked(cells, cells.is_in(missing.implode())))


def typed_like_ours(frame: pl.DataFrame, config: DataConfig | None = None) -> pl.DataFrame:
    """Columns from the user's code in our four types. Text stays text, unless `config.kinds` says otherwise."""
    config = config or DataConfig()
    columns = {column.name: _finite(_native(column)) for column in frame}
    differing = [
        columns[name] for name, kind in config.kinds.items() if name in columns and not holds(columns[name], kind)
    ]
    return pl.DataFrame(columns | Typist(config, "features/custom.py").typed(differing).to_dict())


def check_alike(train: pl.Series, test: pl.Series, files: str) -> None:
    """For a column that came out as text: not because one file has dates where the other has plain numbers."""
    samples = [without_missing(probe(part)).drop_nulls() for part in (train, test)]
    if all(len(sample) and _may_be_values(sample) for sample in samples):
        numbers = [not read_numbers(sample).under().has_nulls() for sample in samples]
        if sum(numbers) == 1 and not read_dates(samples[numbers.index(False)]).under().has_nulls():
            raise OutfoldError(
                f"{files}: column {quoted(train.name)} has dates in one and numbers in the other "
                f"({listed(sample[0] for sample in samples)}); write it the same way in both."
            )


def holds(column: pl.Series, kind: ColumnKind) -> bool:
    if kind == "number":
        return column.dtype.is_numeric()
    return column.dtype == (pl.Datetime if kind == "date" else pl.String)


def _native(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Null):
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
    if dtype.is_numeric():
        return column.cast(pl.Float64)
    if dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True)
    if dtype == pl.Time:
        return column.cast(pl.Int64) / 1e9
    return column.cast(pl.Datetime("us")) if dtype.is_temporal() else as_text(column)


def _tidy(labels: pl.Series) -> pl.Series:
    labels = labels.str.strip_chars()
    if (labels.str.len_bytes() != labels.str.len_chars()).any():  # é may be one character or two
        return labels.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return labels


def _finite(column: pl.Series) -> pl.Series:
    if not column.dtype.is_float():
        return column
    # In NumPy, where a call costs far less than in polars: a table may have thousands of columns.
    values = column.to_numpy()
    fits = (values >= -LARGEST) & (values <= LARGEST)
    return column if np.count_nonzero(fits) == column.count() else blanked(column, pl.Series(~fits))


def _mapped(cells: pl.Series, levels: pl.Series, values: pl.Series) -> pl.Series:
    return cells.replace_strict(levels, values, default=None, return_dtype=values.dtype)


def _long_ids(sample: pl.Series) -> bool:
    """Digits beyond Int64, which floats would merge."""
    return (
        all(text.isascii() and text.isdecimal() for text in sample) and sample.cast(pl.Int64, strict=False).has_nulls()
    )


def _may_be_values(sample: pl.Series) -> bool:
    if sample.str.to_lowercase().is_in(BOOLEAN_WORDS).all():
        return True
    return sample.str.contains(NUMBER_OR_DATE).sum() >= len(sample) / 2 and not _long_ids(sample)


def _few_strays(cells: pl.Series, levels: pl.Series, strays: pl.Series) -> bool:
    """Among many values, a rare typo or a word or two for "unknown"; but not the 3+ of 0, 1, 2, 3+."""
    if strays.is_empty():
        return True
    if len(levels) - len(strays) < 20:
        return False
    words = len(strays) <= 2 and not strays.str.contains(r"\d").any()
    return words or cells.is_in(strays.implode()).sum() <= STRAY_SHARE * cells.count()
