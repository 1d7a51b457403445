"""The one error that users see as a message rather than a traceback."""

import difflib
import re
from collections.abc import Iterable

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class OutfoldError(Exception):
    """Something the user can put right. The message names the file or key, the value and the remedy."""


class ModelError(OutfoldError):
    """A library failed in a fit."""

    def __init__(self, model: str, cause: str) -> None:
        super().__init__(model, cause)  # as they are, so that a worker can send it back
        self.model, self.cause = model, cause

    def __str__(self) -> str:
        return f'the model "{self.model}" failed: {self.cause}'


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
