"""Matching names that files spell differently, and quoting users' text in messages."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from outfold.errors import OutfoldError, suggestion


def loose(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name).casefold()


def matches(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """The known name for each name that has one: itself, or else the only one that differs in case or spacing."""
    exact = set(names) & set(known)
    spare: dict[str, list[str]] = {}
    for name in known:
        if name not in exact:
            spare.setdefault(loose(name), []).append(name)
    found = {}
    for name in names:
        if name in exact:
            found[name] = name
        elif len(spare.get(loose(name), [])) == 1:
            found[name] = spare.pop(loose(name))[0]
    return found


def renamed_like(frame: pl.DataFrame, known: Sequence[str]) -> pl.DataFrame:
    return frame.rename({old: new for old, new in matches(frame.columns, known).items() if old != new})


def column_named(name: str, columns: Sequence[str], key: str, file: str) -> str:
    """The column that the setting `key` asks for."""
    if found := matches([name], columns):
        return found[name]
    raise OutfoldError(f"params.yaml: {key} is {quoted(name)}, which {file} lacks; {suggestion(name, columns)}")


def quoted(value: object) -> str:
    """Short, and with control characters made visible, so that a cell cannot drive the terminal."""
    text = "" if value is None else str(value)
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def listed(values: Iterable[object], most: int = 5) -> str:
    every = list(values)
    return ", ".join(map(quoted, every[:most])) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
