"""A sweep on one and on two one-core Dask workers, and the sizes and overheads of its tasks. Linux only.

python benchmarks/cluster.py [--rows 30000] [--trials 8]
"""

import argparse
import json
import logging
import os
import pickle
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from planted import write_competition

from outfold.config.params import load_config
from outfold.execution.candidate import Candidate, Fit
from outfold.execution.runner import Runner
from outfold.execution.workers import load_libraries
from outfold.project import Project
from outfold.stages.context import Context
from outfold.stages.runner import run_stages
from outfold.sweeps import list_trials, tune_by_hand

EMPTY_FITS = 30


def configure(project: Project, cluster: str | None, batch: int) -> None:
    # Narrow ranges and a fixed number of rounds, so that fits take two to four seconds.
    space = {"num_leaves": {"low": 48, "high": 96}, "feature_fraction": {"low": 0.6, "high": 1.0}}
    fixed = {"learning_rate": 0.02, "rounds": 240, "extra_trees": False, "min_data_in_leaf": 50}
    settings = {
        "metric": "auc",
        "budget": {"preset": "quick", "cluster": cluster},
        "validation": {"folds": 3},
        "tune": {"batch": batch},
        "features": {"search": False},
        "models": {"lightgbm": {"params": fixed, "space": space}},
    }
    project.params.write_text(json.dumps(settings))


def warm_up(core_of: dict[str, int], dask_worker) -> None:
    """A cluster outlives a sweep, so its imports are not timed."""
    import outfold.execution.cluster  # noqa: F401

    load_libraries("lightgbm")
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), [core_of[dask_worker.address]])


@contextmanager
def cluster_of(workers: int) -> Iterator[str]:
    """The scheduler shares this process, and so the workers' cores."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        client.run(warm_up, dict(zip(client.nthreads(), sorted(os.sched_getaffinity(0)), strict=False)))
        yield cluster.scheduler_address


def timed_sweep(project: Project, trials: int) -> float:
    """All of `outfold tune`, from connecting and sending the data to the last trial's record."""
    for folder in (project.store, project.sweeps):
        shutil.rmtree(folder, ignore_errors=True)
    started = time.perf_counter()
    tune_by_hand(project, "lightgbm", trials, None)
    return time.perf_counter() - started


def overheads(context: Context) -> None:
    dataset = context.dataset
    fits = [context.store.get(path.stem).seconds for path in context.store.folder.iterdir()]
    print(f"{len(fits)} fits of {min(fits):.1f} to {max(fits):.1f} s, {np.mean(fits):.1f} s on average")

    def empty(seed: int) -> Candidate:
        return Candidate(name="empty", family="lightgbm", params={"rounds": 1, "num_leaves": 2}, seed=seed)

    with Runner(dataset, context.store, context.config.budget) as runner:
        fit, started = Fit(candidate=next(context.entries[0].candidates()), head=0, fold=0), time.perf_counter()
        first = runner.workers.submit(dataset, Fit(candidate=empty(0), head=0, fold=0))
        sent = time.perf_counter() - started
        print(f"the data: {len(pickle.dumps(dataset)) / 1e6:.1f} MB, at both workers in {sent:.2f} s")
        print(f"a task: {len(pickle.dumps(fit))} bytes; its result: {first.result().predictions.nbytes / 1e3:.0f} kB")
        started = time.process_time()
        runner.run([empty(seed) for seed in range(EMPTY_FITS // dataset.fits_a_model())])
        each = (time.process_time() - started) / EMPTY_FITS
        print(f"CPU time of client and scheduler together: {1000 * each:.1f} ms a fit, storing it included")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--trials", type=int, default=8)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = Project.at(Path(folder))
        write_competition(project.raw, given.rows)
        configure(project, None, given.trials)
        run_stages(project, ["fingerprint", "prepare", "features"])
        seconds, scores = {}, {}
        for workers in (1, 2):
            with cluster_of(workers) as address:
                configure(project, address, given.trials)
                seconds[workers] = timed_sweep(project, given.trials)
                scores[workers] = [trial["score"] for trial in list_trials(project, "lightgbm")]
                print(f"{workers} worker(s): {seconds[workers]:.1f} s", flush=True)
                if workers == 2:
                    overheads(
                        Context(project=project, config=load_config(project.params), out=project.state, started=0)
                    )
        print(f"speed-up: {seconds[1] / seconds[2]:.2f}×; the same scores: {scores[1] == scores[2]}")


if __name__ == "__main__":
    main()
