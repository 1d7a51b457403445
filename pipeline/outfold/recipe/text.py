"""Free text as sparse TF-IDF, for the linear model."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Runs of characters catch spellings and compounds that words miss, at ten times the cost.
MOST_CHARACTERS_FOR_RUNS = 3_000_000
RUN_LENGTHS = (3, 4, 5)


def tfidf(columns: list[pl.Series]) -> csr_matrix:
    """Words, pairs of words and runs of characters that at least two rows share; each block has unit rows."""
    from scipy.sparse import hstack

    blocks = []
    for column in columns:
        words = (
            pl.DataFrame({"term": column.fill_null("").str.to_lowercase().str.extract_all(r"\w+")})
            .with_row_index("row")
            .explode("term")
            .drop_nulls()
        )
        follows = pl.when(pl.col("row") == pl.col("row").shift(-1)).then(pl.col("term").shift(-1))
        pairs = words.with_columns(pl.col("term") + " " + follows).drop_nulls()
        blocks.append(_weighted(pl.concat([words, pairs]), len(column)))
        if column.str.len_bytes().sum() <= MOST_CHARACTERS_FOR_RUNS:
            blocks.append(_weighted(_runs(words), len(column)))
    return hstack(blocks, format="csr", dtype=np.float32)


def _runs(words: pl.DataFrame) -> pl.DataFrame:
    starts = (
        words.with_columns(term=" " + pl.col("term") + " ")
        .with_columns(start=pl.int_ranges(pl.col("term").str.len_chars() - 2))
        .explode("start")
    )
    runs = (starts.select("row", pl.col("term").str.slice(pl.col("start"), length)) for length in RUN_LENGTHS)
    return pl.concat(run.filter(pl.col("term").str.len_chars() == n) for run, n in zip(runs, RUN_LENGTHS, strict=True))


def _weighted(terms: pl.DataFrame, rows: int) -> csr_matrix:
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer

    codes = terms["term"].hash().rank("dense").to_numpy()
    counts = csr_matrix(
        (np.ones(len(codes), np.float32), (terms["row"].to_numpy(), codes)), shape=(rows, codes.max(initial=0) + 1)
    )
    shared = counts.getnnz(axis=0) > 1
    shared[0] = True  # no term has code 0; an empty column keeps the block from having none
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, shared])
