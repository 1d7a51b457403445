"""What this machine, or its container, can run at once."""

from collections.abc import Iterator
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
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For cgroup v2 and v1: the controller, the file with the limit, and the line of memory.stat that cannot be reclaimed.
CGROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


@cache
def cores() -> int:
    """joblib follows the process's affinity and the container's quota."""
    return int(joblib.cpu_count())


def free_memory() -> int:
    return min([int(psutil.virtual_memory().available), *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """A limit may be set on this process's group or on any above it; inside a container, that is the root."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller not in CGROUP_FILES:
            continue
        (limit, held), group = CGROUP_FILES[controller], Path(own.lstrip("/"))
        for folder in (CGROUPS / controller / each for each in (group, *group.parents)):
            with suppress(OSError, ValueError):  # no such group, or "max"
                stats = dict(stat.split() for stat in (folder / "memory.stat").read_text().splitlines())
                yield int((folder / limit).read_text()) - int(stats.get(held, 0))


def threads_for(dataset: Dataset) -> int:
    """By the table's shape alone, because some libraries' sums depend on it."""
    return min(1 + dataset.train_rows // ROWS_A_THREAD, MOST_THREADS)


def bytes_a_fit(dataset: Dataset) -> float:
    outputs = max(head.outputs for head in dataset.heads.each)
    width = max(len(table.columns) + outputs * (table.keys.shape[1] + 8) for table in dataset.tables.values())
    return COPIES_A_FIT * 4 * width * (dataset.train_rows + dataset.test_rows)


def fits_at_once(dataset: Dataset, wanted: int) -> int:
    needed, free = bytes_a_fit(dataset), free_memory()
    if needed > free:
        raise OutfoldError(
            f"one fit needs about {needed / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free; "
            "leave columns out with data.drop, or use a larger machine."
        )
    return max(1, min(wanted, int(0.8 * free / needed)))
