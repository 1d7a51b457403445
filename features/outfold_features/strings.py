"""What can be read off a string without a model. Each distinct string is examined once."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import PositiveInt

from outfold_features.base import Columns, Step
from outfold_features.codes import factorize
from outfold_features.frames import floats

SEPARATORS = "/_-,.|:;#@"
# A character separates the pieces of a code if this share of the values holds it.
STRAY_SHARE = 0.01  # of a numeric piece's codes may be something else, and become null
REGULAR_SHARE = 0.8
IRREGULAR_PIECES = {"letters": r"^(\p{L}+)", "prefix": r"^(.*\S)\s+\d+$", "number": r"(\d+)\D*$"}
PATTERNS = {"words": r"\S+", "digits": r"\d", "capitals": r"\p{Lu}", "punctuation": r"[\p{P}\p{S}]"}


def distinct_texts(column: pl.Series) -> tuple[np.ndarray, pl.Series]:
    codes, levels = factorize(column)
    return codes, levels.cast(pl.String)


@dataclass(eq=False)
class SplitCode(Step):
    """The pieces of codes such as `B/12/S`: numbers where a piece is nearly always digits, and categories otherwise.

    Codes without a regular separator, such as `C85` or `A/5 21171`, give their leading letters, the
    words before their trailing number, and that number. Constant and repeated pieces are left out,
    and an unseen category is null.
    """

    max_pieces: PositiveInt = 4

    def _fit(self, frame: pl.DataFrame) -> None:
        self.separators_: dict[str, str] = {}
        self.pieces_: dict[str, dict[str, pl.DataType]] = {}
        for column in frame:
            texts = distinct_texts(column)[1].drop_nulls()
            self.separators_[column.name] = _separators(texts)
            kept: dict[str, pl.Series] = {}
            for name, piece in self._pieces(texts).items():
                if piece.n_unique() > 1 and not any(piece.equals(other) for other in kept.values()):
                    kept[name] = piece
            self.pieces_[column.name] = {name: _piece_type(piece) for name, piece in kept.items()}

    def _pieces(self, texts: pl.Series) -> dict[str, pl.Series]:
        separators, texts = self.separators_[texts.name], texts.str.strip_chars()
        if not separators:
            pieces = {name: texts.str.extract(pattern) for name, pattern in IRREGULAR_PIECES.items()}
        else:
            marked = texts.str.replace_all(r"\s+" if separators == " " else f"[{separators}]", "\0")
            split = marked.str.split_exact("\0", self.max_pieces - 1).struct.unnest()
            pieces = {f"piece{i}": piece.str.strip_chars().replace("", None) for i, piece in enumerate(split)}
        return {f"{name}({texts.name})": piece for name, piece in pieces.items()}

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            codes, texts = distinct_texts(column)
            pieces = self._pieces(texts)
            for name, dtype in self.pieces_[column.name].items():
                yield pieces[name].cast(dtype, strict=False).gather(codes).alias(name)


def _piece_type(piece: pl.Series) -> pl.DataType:
    # Beyond 15 digits a model's floats would merge different codes.
    others = (~piece.str.contains("^[0-9]{1,15}$")).sum()
    return pl.Int64() if others <= STRAY_SHARE * piece.count() else pl.Enum(piece.drop_nulls().unique().sort())


def _separators(texts: pl.Series) -> str:
    """The regular separators, escaped for a character class. Spaces count only where no punctuation does."""
    for candidates in (SEPARATORS, " "):
        found = [c for c in candidates if texts.str.contains(c, literal=True).sum() > REGULAR_SHARE * len(texts)]
        if found:
            return "".join(found).replace("-", r"\-")
    return ""


@dataclass(eq=False)
class StringStats(Step):
    """The numbers of characters, words, digits, capitals and punctuation marks."""

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            codes, texts = distinct_texts(column)
            counts = {name: texts.str.count_matches(pattern) for name, pattern in PATTERNS.items()}
            for name, count in {"length": texts.str.len_chars(), **counts}.items():
                yield count.cast(pl.Float32).gather(codes).alias(f"{name}({column.name})")


@dataclass(eq=False)
class Tokens(Step):
    """An indicator for each of the `n_tokens` words found in most rows but not in all, ignoring case."""

    n_tokens: PositiveInt = 20
    min_count: PositiveInt = 2

    def _fit(self, frame: pl.DataFrame) -> None:
        self.tokens_ = {}
        for column in frame:
            codes, texts = distinct_texts(column)
            rows = pl.DataFrame({"token": _words(texts).list.unique(), "rows": np.bincount(codes)}).explode("token")
            counts = rows.drop_nulls().group_by("token").agg(pl.col("rows").sum())
            useful = counts.filter(pl.col("rows").is_between(self.min_count, len(column) - 1))
            ranked = useful.sort("rows", "token", descending=[True, False])
            self.tokens_[column.name] = ranked["token"].head(self.n_tokens).to_list()

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            codes, texts = distinct_texts(column)
            words = _words(texts)
            for token in self.tokens_[column.name]:
                yield floats(
                    f"has({column.name},{token})", words.list.contains(token).fill_null(False).to_numpy()[codes]
                )


def _words(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.extract_all(r"\w+")
