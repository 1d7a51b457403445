"""From the target columns and what the metric expects to the task and the true answers."""

import re
from collections.abc import Sequence
from itertools import product, takewhile

import numpy as np
import polars as pl

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError, suggestion
from outfold.tables import limits
from outfold.tables.cells import NEVER_LABELS, Reading, as_text, blanked, probe, without_missing
from outfold.tables.columns import Typist
from outfold.tables.names import listed, loose, quoted
from outfold.tables.numbers import BOOLEANS, read_numbers
from outfold.task import Expects, Task

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d{1,2})?")
NEGATION = re.compile(r"(not?|non)([\s_-]|$)|none$|neg", re.IGNORECASE)
GAPS_AMONG_WORDS = [word for word in NEVER_LABELS if word != "nat"]  # NAT is a likelier class than a missing date
COLUMNS_ASKED = 100  # for the decimal mark


def label_key(label: str) -> float | str:
    """What spellings of one class share: 1 and 1.0, TRUE and true. The codes 01 and 1 stay apart."""
    if NUMBER.fullmatch(label) and not re.match(r"0\d|\d{16}", label):
        return float(label.replace(",", "."))
    return {"true": 1.0, "false": 0.0}.get(label.lower(), label)


def find_task(targets: pl.DataFrame, config: DataConfig, expects: Expects, file: str) -> Task:
    names = tuple(targets.columns)
    if expects.target == "numbers":
        return Task(kind="regression", targets=names)
    classes = [_classes(_labels(_distinct(column)), file) for column in targets]
    if len(names) > 1:
        for name, labels in zip(names, classes, strict=True):
            if expects.target == "ratings" or not all(_flag(label) in (0, 1) for label in labels):
                raise OutfoldError(
                    f"{file}: target {quoted(name)} has {listed(labels)}, but under this metric several targets "
                    "must each be 0 or 1; name one as data.target in params.yaml, or choose a metric such as rmse."
                )
        spelled = {_flag(label): label for labels in reversed(classes) for label in labels}
        return Task(kind="multilabel", targets=names, classes=(spelled.get(0, "0"), spelled.get(1, "1")))
    labels = classes[0]
    if len(labels) < 2:
        raise OutfoldError(
            f"{file}: target {quoted(names[0])} has {f'only {listed(labels)}' if labels else 'no values'}, "
            "so there is nothing to learn; check the file, or data.target in params.yaml."
        )
    if expects.target == "ratings":
        return Task(kind="ordinal", targets=names, classes=_ratings(labels, names[0], config, file))
    if len(labels) > 2:
        return Task(kind="multiclass", targets=names, classes=tuple(labels))
    return Task(kind="binary", targets=names, classes=_positive_last(labels, config.positive))


def target_values(targets: pl.DataFrame, task: Task, config: DataConfig, file: str) -> np.ndarray:
    """`Truth.y`, with NaN where a target is missing or is not one of the task's classes."""
    if task.kind == "regression":
        return np.column_stack([numbers_in(column, config, file, "target") for column in targets])
    key = _flag if task.kind == "multilabel" else label_key
    codes = {key(label): float(code) for code, label in enumerate(task.classes)}
    columns = []
    for column in targets:
        cells = _distinct(column)
        coded = pl.Series(
            [None if label is None else codes.get(key(label)) for label in _labels(cells)], dtype=pl.Float64
        )
        columns.append(as_text(column).replace_strict(cells, coded, default=None).to_numpy())
    return np.column_stack(columns)


def with_decimal_mark(config: DataConfig, table: pl.DataFrame, names: Sequence[str]) -> DataConfig:
    """Targets and weights are typed apart from the features, which may prove how their 185.000 is to be read."""

    def reading(name: str) -> Reading:
        return read_numbers(without_missing(as_text(probe(table[name]))).drop_nulls())

    texts = [name for name, dtype in table.schema.items() if dtype == pl.String]
    if config.decimal or not any(reading(name).doubtful().any() for name in names if name in texts):
        return config
    readings = [each for each in map(reading, texts[:COLUMNS_ASKED]) if not each.under().has_nulls()]
    proven = {mark for each in readings for mark in each.proven()}
    return config.model_copy(update={"decimal": proven.pop()}) if len(proven) == 1 else config


def numbers_in(column: pl.Series, config: DataConfig, file: str, role: str) -> np.ndarray:
    """A column that must hold numbers, with NaN for gaps. Anything else is refused rather than dropped."""
    numbers = Typist(config, file, kinds={}).typed([column]).to_series()
    if not numbers.dtype.is_numeric() or numbers.has_nulls():
        cells = without_missing(as_text(column))
        read = numbers if numbers.dtype.is_numeric() else cells.cast(pl.Float64, strict=False)
        if (unread := cells.is_not_null() & read.is_null()).any():
            row = unread.arg_true()[0]
            raise OutfoldError(
                f"{file}: {role} {quoted(column.name)} has {quoted(cells[row])} in row {row + 1}, which is not a "
                f"finite number; correct it, or check data.{role} and the metric in params.yaml."
            )
        numbers = read
    return numbers.cast(pl.Float64).to_numpy()


def _distinct(column: pl.Series) -> pl.Series:
    return as_text(column).drop_nulls().unique(maintain_order=True)


def _labels(cells: pl.Series) -> pl.Series:
    """Among words, NA and None are labels; among numbers and booleans they are gaps."""
    labels = cells.str.strip_chars()
    levels = labels.drop_nulls().unique()
    clean = without_missing(levels)
    values = clean.drop_nulls().head(limits.CLASSES + 1)
    numeric = all(NUMBER.fullmatch(label) or label.lower() in ("true", "false", "yes", "no") for label in values)
    gaps = levels.filter(clean.is_null() if numeric else levels.str.to_lowercase().is_in(GAPS_AMONG_WORDS))
    return blanked(labels, labels.is_in(gaps.implode()))


def _classes(labels: pl.Series, file: str) -> list[str]:
    """In natural order, each as it is first spelled."""
    levels = labels.drop_nulls().unique(maintain_order=True)
    fractions = len(levels) > 50 and levels.str.contains(r"^-?\d*[.,]\d*[1-9]").sum() > len(levels) / 2
    if len(levels) > limits.CLASSES or fractions:
        reason = "they are fractions" if fractions else f"the limit is {limits.CLASSES:,}"
        raise OutfoldError(
            f"{file}: target {quoted(labels.name)} has {len(levels):,} different values ({listed(levels[:3])}), which "
            f"cannot be classes: {reason}. Choose a metric such as rmse, or check data.target in params.yaml."
        )
    return sorted({label_key(label): label for label in reversed(levels.to_list())}.values(), key=_natural)


def _natural(label: str) -> tuple[float, list[str], str]:
    key = label_key(label)
    number = key if isinstance(key, float) else float(label) if label.isdecimal() else np.inf
    return (
        number,
        [piece.zfill(30) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", label.lower())],
        label,
    )


def _flag(label: str) -> float | str:
    return BOOLEANS.get(label.lower(), label_key(label))


def _positive_last(labels: Sequence[str], positive: str | None) -> tuple[str, ...]:
    if positive is None:
        return tuple(sorted(labels, key=lambda label: not NEGATION.match(label) and BOOLEANS.get(label.lower()) != 0))
    if label_key(positive) not in map(label_key, labels):
        raise OutfoldError(f"params.yaml: data.positive is {quoted(positive)}; {suggestion(positive, labels)}")
    return tuple(sorted(labels, key=lambda label: label_key(label) == label_key(positive)))


def _ratings(labels: Sequence[str], target: str, config: DataConfig, file: str) -> tuple[str, ...]:
    order = [label_key(label) for label in config.ratings]
    if order:
        unplaced = [label for label in labels if label_key(label) not in order]
    else:
        # Digits give the order of "grade 2" and "grade 10", but not of "<10" and "10-20".
        leads = {re.sub(r"[+-]?\.?\d.*", "", label).lower() for label in labels}
        unplaced = [label for label in labels if not re.search(r"\d", label) or len(leads) > 1]
    if unplaced:
        raise OutfoldError(
            f"{file}: the order of the ratings {listed(unplaced)} in target {quoted(target)} is not known; "
            "list all ratings, lowest first, as data.ratings in params.yaml."
        )
    return tuple(sorted(labels, key=lambda label: order.index(label_key(label))) if order else labels)


def class_columns(header: list[str], classes: Sequence[str]) -> dict[str, int]:
    """The code for each column that is named after a class, as in `Status_C`."""
    start, end = _shared_length(header), _shared_length([name[::-1] for name in header])
    best: dict[str, int] = {}
    for spell in (str, _class_key):
        codes = {spell(label): code for code, label in enumerate(classes)}
        for left, right in product(range(start + 1), range(end + 1)):
            stems = {spell(name[left : len(name) - right]): name for name in header}
            best = max(best, {name: codes[stem] for stem, name in stems.items() if stem in codes}, key=len)
            if len(best) == min(len(header), len(classes)):
                return best
    return best if len(best) > 1 else {}


def _shared_length(names: list[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))))


def _class_key(text: str) -> float | str:
    key = label_key(text)
    return loose(key) if isinstance(key, str) else key
