"""The one error that users see as a message rather than a traceback."""

import difflib
import re
from collections.abc import Iterable

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class OutfoldError(Exception):
    """Something the user can put right. The message names the file or key, the value and the remedy."""


class ClusterError(OutfoldError):
    """A fault of the cluster, which says nothing of the model that met it."""


def suggestion(value: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest known ones, or else the first of them all."""
    names = list(known)
    if nearest := difflib.get_close_matches(value, names, n=3):
        return f"did you mean {' or '.join(nearest)}?"
    return f"choose one of {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def inert(text: str) -> str:
    """A column's name must not be able to steer the terminal."""
    return CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)
