"""Your own columns. `dvc repro` notices every edit."""

import polars as pl


def add_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` holds train and test together, typed, without the target. Return the same rows in the same order.

    For example: `return rows.with_columns(price_per_room=pl.col("price") / pl.col("rooms"))`
    """
    return rows


# To change the predictions themselves, out of fold and on test alike, define:
# def postprocess(rows, predictions): return predictions
