"""Time and memory of the `prepare` stage on a large CSV, beside `polars.read_csv` alone.

python benchmarks/prepare.py [--megabytes 1000]

Each is a process of its own, start-up included. They take turns, and the median of the turns counts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from outfold.project import Project

BLOCK_ROWS = 100_000
TURNS = 5
READERS = {
    "polars.read_csv": [sys.executable, "-c", "import polars; polars.read_csv('data/raw/train.csv')"],
    "prepare": ["outfold-stage", "prepare"],
}


def block(seed: int) -> pl.DataFrame:
    """With the id, 30 columns: fractions (some with gaps), counts, categories, a code, a flag, a date, the target."""
    random = np.random.default_rng(seed)

    def whole(below: int) -> pl.Series:
        return pl.Series(random.integers(below, size=BLOCK_ROWS))

    columns = {f"fraction{k}": pl.Series(random.normal(50, 20, BLOCK_ROWS).round(5)) for k in range(12)}
    columns |= {name: columns[name].set(whole(10) == 0, None) for name in ("fraction0", "fraction1", "fraction2")}
    columns |= {f"count{k}": whole(10 ** (k % 6 + 1)) for k in range(7)}
    columns |= {f"category{k}": "level_" + whole(3 ** (k + 1)).cast(pl.String) for k in range(6)}
    columns["code"] = "B/" + whole(2000).cast(pl.String) + "/S"
    columns["flag"] = whole(2) == 1
    columns["day"] = (whole(2000) + 18_000).cast(pl.Date)
    return pl.DataFrame(columns | {"y": whole(2)})


def write_competition(raw: Path, megabytes: int) -> None:
    written = 0
    with (raw / "train.csv").open("wb") as train:
        while train.tell() < megabytes * 10**6:
            block(seed=written).with_row_index("id", written).write_csv(train, include_header=not written)
            written += BLOCK_ROWS
    test = block(seed=written).with_row_index("id", written)
    test.drop("y").write_csv(raw / "test.csv")
    test.select("id", y=0.5).write_csv(raw / "sample_submission.csv")


def measure(command: list[str], folder: str) -> tuple[float, int]:
    """Seconds, and the peak of resident bytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Project.at(Path(folder))
        project.raw.mkdir(parents=True)
        project.params.write_text("metric: auc\nmodels: {lightgbm: {}}\n")
        write_competition(project.raw, given.megabytes)
        size = (project.raw / "train.csv").stat().st_size
        print(f"train.csv: {size / 1e6:,.0f} MB")
        turns = np.array([[measure(command, folder) for command in READERS.values()] for _ in range(TURNS)])
        medians = np.median(turns[..., 0], axis=0)
        for reader, median, (times, peaks) in zip(READERS, medians, turns.transpose(1, 2, 0), strict=True):
            spread = f"{times.min():.1f} to {times.max():.1f} s"
            memory = f"{peaks.max() / 1e6:,.0f} MB ({peaks.max() / size:.1f}× the file)"
            print(f"{reader:16}{median:6.2f} s ({median / medians[0]:.1f}×; {spread}), {memory}")


if __name__ == "__main__":
    main()
