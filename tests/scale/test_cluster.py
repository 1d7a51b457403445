"""A real scheduler and worker processes, on loopback ports that they choose, in a folder apart from any project."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from projects import change, dataset_of, make_project, run, stored, write_custom

from outfold.config.budget import BudgetConfig
from outfold.errors import ClusterError
from outfold.execution.candidate import Candidate, Fit
from outfold.execution.workers import open_workers

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# The first worker to find its fuse dies in the middle of a fit.
ESTIMATOR = """
import os, pathlib, signal
from sklearn.linear_model import LogisticRegression
from strength import STRENGTH

class Own(LogisticRegression):
    def fit(self, x, y):
        for fuse in pathlib.Path(os.environ["FUSES"]).glob("*.fuse") if "FUSES" in os.environ else ():
            try:
                fuse.unlink()
            except FileNotFoundError:
                continue
            os.kill(os.getpid(), signal.SIGKILL)
        self.alpha = STRENGTH
        return super().fit(x, y)
"""
OWN = {"own": {"estimator": "own_model.Own"}}
EVERY_KIND = {
    "models": {name: {"use": "auto"} for name in ("lightgbm", "xgboost", "linear")} | {"catboost": {}} | OWN,
    "features": {"search": False, "steps": [{"step": "target_mean", "columns": ["branch"]}]},
    "tune": {"trials": 2},
    "blend": {"method": "average"},
}


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        written = folder / "scheduler.json"
        self._until(lambda: written.exists() and written.read_text().endswith("}"))
        self.address = json.loads(written.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def workers(self):
        return {about["name"] for about in self.client.scheduler_info()["workers"].values()}

    def keep(self, *names, **environment):
        """Just these workers: others are killed, and those missing are started."""
        for name in self.processes.keys() - {"scheduler", *names}:
            self.processes[name].kill()
        for name in names:
            if name not in self.processes or self.processes[name].poll() is not None:
                self._start(name, "worker", self.address, "--name", name, "--nthreads=1", "--no-nanny", **environment)
        self._until(lambda: self.workers() == set(names))

    def close(self):
        self.client.close()
        for process in self.processes.values():
            process.kill()
            process.wait()

    def _start(self, name, *words, **environment):
        self.processes[name] = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *LOOPBACK],
            cwd=self.folder,
            env=os.environ | {"FUSES": str(self.folder), "DASK_TEMPORARY_DIRECTORY": str(self.folder)} | environment,
        )

    def _until(self, holds):
        for _ in range(2400):
            if holds():
                return
            time.sleep(0.05)
        pytest.fail("the cluster did not start")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


def project_on(root, address, strength=1.0, **settings):
    project = make_project(root, budget={"preset": "quick", "cluster": address}, **settings)
    write_custom(project, ESTIMATOR, "own_model")
    write_custom(project, f"STRENGTH = {strength}", "strength")
    return project


@contextmanager
def workers_of(cluster, dataset):
    workers = open_workers(BudgetConfig(cluster=cluster.address), dataset)
    try:
        yield workers
    finally:
        workers.close()


def test_a_cluster_gives_the_local_bytes_even_when_a_worker_is_killed(cluster, tmp_path):
    cluster.keep("first", "second")
    local, whole, hit = (
        project_on(tmp_path / name, address, **EVERY_KIND)
        for name, address in (("local", None), ("whole", cluster.address), ("hit", cluster.address))
    )
    expected = run(local)
    assert run(whole) == expected
    assert all(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert {name for name, _ in stored(whole)} == {name for name, _ in stored(local)}

    (cluster.folder / "one.fuse").touch()
    assert run(hit) == expected
    assert len(cluster.workers()) == 1


def test_an_edit_to_the_users_code_reaches_workers_that_ran_the_old_one(cluster, tmp_path):
    cluster.keep(min(cluster.workers(), default="first"))
    before, after = (
        run(project_on(tmp_path / str(strength), cluster.address, strength, models=OWN)) for strength in (1.0, 100.0)
    )
    assert before != after == run(project_on(tmp_path / "local", None, 100.0, models=OWN))


def test_the_data_reaches_each_worker_once(cluster, tmp_path):
    def received():
        return sum(cluster.client.run(lambda dask_worker: dask_worker.state.transfer_incoming_count_total).values())

    cluster.keep("first", "second")
    dataset, before = dataset_of(make_project(tmp_path)), received()
    with workers_of(cluster, dataset) as workers:
        fit = Fit(candidate=Candidate(name="linear", family="linear"), head=0, fold=0)
        for future in [workers.submit(dataset, fit) for _ in range(6)]:
            future.result()
        held = [holders for key, holders in cluster.client.who_has().items() if key.startswith("Parcel")]
        assert [len(holders) for holders in held] == [workers.count] == [2]
        assert received() == before
        assert not cluster.client.amm.running()
    assert cluster.client.amm.running()


def test_other_outfold_code_is_refused(cluster, tmp_path, monkeypatch):
    from outfold.execution.cluster import software

    cluster.keep("first")
    monkeypatch.setitem(software(), "outfold's code", "edited")
    with pytest.raises(
        ClusterError, match=r"\"first\" at tcp://127.0.0.1.*outfold's code is \w+ there and edited here"
    ):
        run(project_on(tmp_path, cluster.address))


def test_losing_every_worker_is_a_message_and_so_is_having_none(cluster, tmp_path):
    cluster.keep("first")
    project = project_on(tmp_path, cluster.address, models=OWN)
    (cluster.folder / "one.fuse").touch()
    with pytest.raises(ClusterError, match="lost its scheduler or its workers"):
        run(project)
    with pytest.raises(ClusterError, match="has no workers"):
        run(project)


def test_a_worker_with_another_library_version_is_refused_by_name(cluster, tmp_path):
    (older := tmp_path / "site/lightgbm-3.0.dist-info").mkdir(parents=True)
    (older / "METADATA").write_text("Name: lightgbm\nVersion: 3.0\n")
    cluster.keep("dated", PYTHONPATH=os.pathsep.join([str(older.parent), os.environ.get("PYTHONPATH", "")]))
    project = project_on(tmp_path / "project", cluster.address)
    with pytest.raises(ClusterError, match=r'"dated" at tcp://127.0.0.1.*lightgbm is 3.0 there and 4'):
        run(project)
    assert not stored(project)


def test_an_unreachable_cluster_is_refused_by_its_address(tmp_path, monkeypatch):
    monkeypatch.setattr("outfold.execution.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        project = make_project(tmp_path)
        change(project, budget={"cluster": address})
        with pytest.raises(ClusterError, match=f'"{address}", where no Dask scheduler answers'):
            run(project)
