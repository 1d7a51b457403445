"""Numbers and booleans as people write them."""

import polars as pl

from outfold.tables.cells import Reading, blanked

BOOLEANS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], 0),
}
BOOLEAN_WORDS = BOOLEANS | {"0": 0, "1": 1}
# Fits both 1234 with a group mark and 1.234 with a decimal point.
MAYBE_GROUPED = r"^[+-]?(0|[1-9]\d{0,2}(\.\d{3})?)$"


def read_booleans(cells: pl.Series) -> pl.Series:
    """All null if two letters would become one value: F beside N is no spelling of false."""
    lower = cells.str.to_lowercase()
    if any(first in lower and second in lower for first, second in (("t", "y"), ("f", "n"))):
        return lower.clear(len(lower)).cast(pl.Int64)
    return lower.replace_strict(BOOLEAN_WORDS, default=None, return_dtype=pl.Int64)


def read_numbers(cells: pl.Series) -> Reading:
    """With digit groups, a currency, a percent sign or an accountant's minus, under either decimal mark."""
    bare = (
        cells.str.normalize("NFKC")
        .str.replace("−", "-", literal=True)
        .str.replace(r"\s*(\p{Sc}|%|USD|EUR|GBP|CHF)\s*", "")
        .str.replace(r"^\((.*)\)$", "-${1}")
        .str.replace(r"^([\d.,]+)-$", "-${1}")
    )
    divisor = cells.str.ends_with("%").cast(pl.Float64) * 99 + 1
    options = {"point": _under(bare, ".", ",") / divisor, "comma": _under(bare, ",", ".") / divisor}
    return Reading("decimal", options)


def _under(cells: pl.Series, decimal: str, group: str) -> pl.Series:
    mark = rf"[{group}'’\s]"
    whole = rf"(\d*|[1-9]\d{{0,2}}({mark}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"  # the last is Indian: 12,34,567
    fits = cells.str.contains(rf"(?i)^[+-]?({whole}([{decimal}]\d*)?(e[+-]?\d+)?|inf|infinity)$")
    plain = blanked(cells, ~fits).str.replace_all(mark, "").str.replace(decimal, ".", literal=True)
    return plain.cast(pl.Float64, strict=False)
