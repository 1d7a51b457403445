"""A binary competition of any size, with 30 mixed columns and planted signal.

python benchmarks/planted.py FOLDER [--rows 100000]
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

BLOCK_ROWS = 250_000
TEST_SHARE = 0.25
LEVELS = {"plan": 3, "channel": 5, "region": 12, "trade": 40, "town": 300, "shop": 5_000}


def block(rows: int, seed: int) -> pl.DataFrame:
    """16 fractions (3 with gaps), 6 counts, 6 categories, a flag and a date; then the target and its true chance."""
    random, world = np.random.default_rng([1, seed]), np.random.default_rng(0)
    x = random.normal(size=(16, rows))
    counts = [random.poisson(mean, rows) for mean in (1, 2, 5, 20, 100, 1000)]
    codes = {name: (levels * random.random(rows) ** 2).astype(int) for name, levels in LEVELS.items()}
    flag, day = random.random(rows) < 0.3, random.integers(18_000, 20_000, rows)
    income, debt = np.exp(10 + x[0]), np.exp(9 + x[1])

    def effect(name: str) -> np.ndarray:
        return world.normal(size=LEVELS[name])[codes[name]]

    margin = (
        0.8 * np.tanh(np.log(debt / income) + 1)
        + 0.5 * x[2] * x[3]
        + 0.5 * np.sin(2 * x[4])
        + 0.4 * x[5] * effect("region")
        + 0.5 * flag * np.abs(x[6])
        + 0.15 * x[7:11].sum(axis=0)
        + 0.15 * (counts[2] - 5)
        + 0.3 * effect("trade")
        + 0.3 * effect("town")
        + 0.5 * effect("shop")
        + 0.4 * ((day + 3) % 7 >= 5)
    )
    chance = 1 / (1 + np.exp(1 - margin))
    x[[7, 11, 12]] = np.where(random.random((3, rows)) < 0.1, np.nan, x[[7, 11, 12]])
    columns = {"income": income.round(2), "debt": debt.round(2)}
    columns |= {f"x{k}": pl.Series(x[k].round(4), nan_to_null=True) for k in range(2, 16)}
    columns |= {f"count{k}": values for k, values in enumerate(counts)}
    columns |= {name: f"{name}_" + pl.Series(values).cast(pl.String) for name, values in codes.items()}
    columns |= {"flag": flag, "day": pl.Series(day).cast(pl.Date)}
    return pl.DataFrame(columns | {"y": (random.random(rows) < chance).astype(np.int8), "chance": chance})


def write_competition(folder: Path, rows: int) -> pl.DataFrame:
    """Writes train, test and the sample submission; returns the test rows' `id`, `y` and `chance`."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "train.csv").open("wb") as train:
        for start in range(0, rows, BLOCK_ROWS):
            part = block(min(BLOCK_ROWS, rows - start), seed=start).with_row_index("id", start)
            part.drop("chance").write_csv(train, include_header=not start)
    test = block(round(rows * TEST_SHARE), seed=rows).with_row_index("id", rows)
    test.drop("y", "chance").write_csv(folder / "test.csv")
    test.select("id", y=0.5).write_csv(folder / "sample_submission.csv")
    return test.select("id", "y", "chance")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    given = parser.parse_args()
    write_competition(given.folder, given.rows)


if __name__ == "__main__":
    main()
