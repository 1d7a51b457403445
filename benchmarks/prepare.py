"""Time and memory of the `prepare` stage on a large CSV, beside `polars.read_csv` alone.

python benchmarks/prepare.py [--megabytes 1000]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from outfold.project import Project
from outfold.stages.runner import run_stages

BLOCK_ROWS = 100_000
READERS = {
    "polars.read_csv": lambda root: pl.read_csv(Project.at(root).raw / "train.csv"),
    "prepare": lambda root: run_stages(Project.at(root), ["prepare"]),
}


def block() -> pl.DataFrame:
    """With the id, 30 columns: fractions (some with gaps), counts, categories, a code, a flag, a date, the target."""
    random = np.random.default_rng(0)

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
    rows, written = block(), 0
    with (raw / "train.csv").open("wb") as train:
        while train.tell() < megabytes * 10**6:
            rows.with_row_index("id", written).write_csv(train, include_header=not written)
            written += BLOCK_ROWS
    test = rows.with_row_index("id", written)
    test.drop("y").write_csv(raw / "test.csv")
    test.select("id", y=0.5).write_csv(raw / "sample_submission.csv")


def measure(reader: str, root: Path) -> None:
    start = time.perf_counter()
    READERS[reader](root)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        measure(given.measure[0], Path(given.measure[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        project = Project.at(Path(folder))
        project.raw.mkdir(parents=True)
        project.params.write_text("metric: auc\nmodels: {lightgbm: {}}\n")
        write_competition(project.raw, given.megabytes)
        size = (project.raw / "train.csv").stat().st_size
        print(f"train.csv: {size / 1e6:,.0f} MB")
        times: list[float] = []
        for reader in READERS:  # each in a process of its own, for its peak memory
            output = subprocess.check_output([sys.executable, __file__, "--measure", reader, folder])
            seconds, peak = map(float, output.split())
            times.append(seconds)
            memory = f"{peak / 1e6:8,.0f} MB ({peak / size:.1f}× the file)"
            print(f"{reader:16}{seconds:6.2f} s ({seconds / times[0]:.1f}×){memory}")


if __name__ == "__main__":
    main()
