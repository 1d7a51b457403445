"""Numbers and lists as a person would write them."""

import math
from collections.abc import Sequence


def number(value: float, digits: int = 4) -> str:
    """With that many significant digits, but with all of a whole part."""
    if not math.isfinite(value):
        return "–"
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def plain(value: object) -> str:
    """A value from a table or a setting, without the zeros that a score keeps."""
    if isinstance(value, float):
        text = number(value)
        return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
    return str(value).removesuffix(" 00:00:00")


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "–"
    return f"{share:.1%}" if 0 < abs(share) < 0.095 else f"{share:.0%}"


def enumerated(names: Sequence[str], most: int = 5) -> str:
    listed = [f'"{name}"' for name in names[:most]] + [f"{len(names) - most} more"] * (len(names) > most)
    return " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))
