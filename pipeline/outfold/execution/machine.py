"""What this machine, or its container, can run at once."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import joblib
import psutil

from outfold.errors import OutfoldError
from outfold.execution.dataset import Dataset

ROWS_A_THREAD = 1_000_000
MOST_THREADS = 4
# A fit holds its fold's matrix, and a binned or scaled copy with its working arrays.
COPIES_A_FIT = 2.5
CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@cache
def cores() -> int:
    """joblib follows the process's affinity and the container's quota."""
    return int(joblib.cpu_count())


def free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # no such cgroup, or "max"
            free = min(free, int(path.read_text()) - psutil.Process().memory_info().rss)
    return free


def threads_for(dataset: Dataset) -> int:
    """By the table's shape alone, because some libraries' sums depend on it."""
    return min(1 + dataset.train_rows // ROWS_A_THREAD, MOST_THREADS)


def fits_at_once(dataset: Dataset, wanted: int) -> int:
    outputs = max(head.outputs for head in dataset.heads.each)
    width = max(len(table.columns) + outputs * (table.keys.shape[1] + 8) for table in dataset.tables.values())
    needed, free = COPIES_A_FIT * 4 * width * (dataset.train_rows + dataset.test_rows), free_memory()
    if needed > free:
        raise OutfoldError(
            f"one fit needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free; "
            "leave columns out with data.drop, or use a larger machine."
        )
    return max(1, min(wanted, int(0.8 * free / needed)))
