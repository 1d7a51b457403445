import os
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from projects import dataset_of, make_project, run, stored

from outfold.config.budget import BudgetConfig
from outfold.errors import OutfoldError
from outfold.execution import machine
from outfold.execution.candidate import Candidate, Fit
from outfold.execution.fitting import fit_fold
from outfold.execution.workers import load_libraries, open_workers
from outfold.models import FAMILIES


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return dataset_of(make_project(tmp_path_factory.mktemp("machine")))


def contain(folder, monkeypatch, own, files):
    for name, text in (files | {"own": own}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.setattr(machine, "CGROUPS", folder)
    monkeypatch.setattr(machine, "OWN_CGROUPS", folder / "own")


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/\n", {"memory.max": "5000\n", "memory.stat": "anon 1000\nfile 3000\n"}),
        (
            "0::/job/step\n",
            {"job/memory.max": "5000\n", "job/memory.stat": "anon 1000\n"}
            | {"job/step/memory.max": "max\n", "job/step/memory.stat": "anon 10\n"},
        ),
        (
            "4:memory:/docker/abc\n1:cpu,cpuacct:/\n",
            {"memory/memory.limit_in_bytes": "5000\n", "memory/memory.stat": "total_cache 3000\ntotal_rss 1000\n"},
        ),
    ],
    ids=["v2", "v2, set above the process", "v1"],
)
def test_free_memory_is_the_containers(own, files, tmp_path, monkeypatch):
    contain(tmp_path, monkeypatch, own, files)
    assert machine.free_memory() == 4000


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_cores_are_those_that_the_process_may_use():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "from outfold.execution.machine import cores; print(cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


@pytest.mark.parametrize(("cores", "room", "fits"), [(8, 100, 8), (3, 100, 3), (8, 3, 2), (8, 1.1, 1)])
def test_fits_at_once_follow_cores_and_memory(dataset, cores, room, fits, monkeypatch):
    monkeypatch.setattr("outfold.execution.workers.cores", lambda: cores)
    monkeypatch.setattr(machine, "free_memory", lambda: room * machine.bytes_a_fit(dataset))
    workers = open_workers(BudgetConfig(), dataset)
    workers.close()
    assert (workers.count, workers.threads) == (fits, 1)


def test_a_table_too_large_for_the_memory_is_refused_before_any_fit(tmp_path, monkeypatch):
    contain(tmp_path / "cgroup", monkeypatch, "0::/\n", {"memory.max": "5000", "memory.stat": "anon 0"})
    project = make_project(tmp_path / "project")
    with pytest.raises(OutfoldError, match=r"one fit needs about .* GB of memory .* data\.drop"):
        run(project)
    assert not stored(project)


def test_sparse_text_stays_sparse(tmp_path):
    random = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (3000, 7))])
    y = random.integers(2, size=2000)
    notes = [" ".join([*random.choice(words, 10), ("late", "paid")[label]]) for label in y]
    rows = pl.DataFrame({"id": np.arange(len(y)), "size": random.normal(size=len(y)), "note": notes, "y": y})
    dataset = dataset_of(make_project(tmp_path, rows, features={"search": False, "automatic": False}))
    text, fit = dataset.tables["default"].text, Fit(candidate=Candidate(name="linear", family="linear"), head=0, fold=0)
    load_libraries("linear")

    tracemalloc.start()
    result = fit_fold(dataset, fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    valid = dataset.split(0).valid
    assert np.mean((result.predictions[0, : len(valid), 0] > 0.5) == y[valid]) > 0.95
    assert peak < 4 * text.shape[0] * text.shape[1] / 10


def test_no_thread_goes_on_with_a_library_that_another_is_still_loading(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time\ntime.sleep(0.2)\nready = True\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(FAMILIES, "slow", replace(FAMILIES["linear"], modules=("slow_library",)))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(load_libraries, "slow")
        while "slow_library" not in sys.modules and not first.done():
            time.sleep(0.001)
        load_libraries("slow")
        assert sys.modules["slow_library"].ready
