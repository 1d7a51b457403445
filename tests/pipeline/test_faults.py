"""A fault of the machine gives a message, leaves earlier results whole, and costs no finished fold."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
from projects import TO_SUBMISSION, change, command, contents, make_project, run, scores, stored, write_custom

from outfold.errors import OutfoldError
from outfold.project import Project
from outfold.stages.runner import run_stages

STALLING = """
import os, pathlib, time
from sklearn.naive_bayes import GaussianNB

fits = []

class Model(GaussianNB):
    def fit(self, x, y):
        fits.append(len(x))
        if len(fits) == 3 and "STALL" in os.environ:
            pathlib.Path(os.environ["STALL"]).touch()
            time.sleep(3600)
        return super().fit(x, y)
"""


def results(project):
    made = {stage: contents(project.made_by(stage)) for stage in TO_SUBMISSION}
    return made, project.submission.read_bytes(), project.metrics.read_bytes()


def assert_one_message(done, words):
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert words in done.stderr


@contextmanager
def disk_full_after(size):
    """Writing past `size` bytes of any file fails, here and in child processes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    """Under that limit Python would keep a truncated .pyc, and fail on it ever after."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize("share", [0.1, 0.9])
@pytest.mark.parametrize("stage", TO_SUBMISSION)
def test_a_full_disk_in_any_stage_leaves_earlier_results_whole(project, stage, share):
    before = results(project)
    largest = len(before[1]) if stage == "submit" else max(map(len, before[0][stage].values()))
    with pytest.raises(OSError, match=r"too large|written"), disk_full_after(int(share * largest)):
        run_stages(project, [stage])
    assert results(project) == before
    assert not list(project.root.rglob("*draft*"))


def test_a_full_disk_under_the_store_is_one_message(project):
    shutil.rmtree(project.store)
    before = results(project)
    with disk_full_after(1000):
        done = command(project.root, "outfold", "tune", "linear", "--trials", "1")
    assert_one_message(done, "check the disk's space")
    assert results(project) == before


def test_a_read_only_folder_is_one_message(project):
    # Root writes anywhere, unless it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    if as_user and (not shutil.which("setpriv") or command(project.root, *as_user, "true").returncode):
        pytest.skip("root cannot be made to respect permissions here")
    before = results(project)
    command(project.root, "chmod", "-R", "a-w", ".")
    done = command(project.root, *as_user, "outfold", "run")
    command(project.root, "chmod", "-R", "u+w", ".")
    assert_one_message(done, "Permission denied")
    assert results(project) == before


DAMAGE = {
    "empty": lambda whole: b"",
    "cut short": lambda whole: whole[: len(whole) // 2],
    "one bit": lambda whole: whole[:900] + bytes([whole[900] ^ 1]) + whole[901:],
    "a pickle": lambda whole: b"\x80\x04K\x01.",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_folds_and_plans_are_made_again(project, damage):
    submission = project.submission.read_bytes()
    for path in project.store.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    for path in project.plans.iterdir():
        path.write_bytes(path.read_bytes()[:40])
    damaged = stored(project)
    assert run(project) == submission
    assert not damaged & stored(project)


def test_too_little_memory_is_refused_before_any_fit(project, monkeypatch):
    before = stored(project)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    change(project, seed=1)
    with pytest.raises(OutfoldError, match=r"GB of memory.*data\.drop"):
        run(project)
    assert stored(project) == before


@pytest.mark.parametrize(("sign", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)], ids=["kill -9", "Ctrl-C"])
def test_an_interrupted_run_goes_on_from_its_finished_folds(project, tmp_path, sign, code):
    write_custom(project, STALLING, "stalling")
    change(project, budget={"preset": "quick", "workers": 1}, models={"slow": {"estimator": "stalling.Model"}})
    undisturbed, stalled = Project.at(shutil.copytree(project.root, tmp_path / "undisturbed")), tmp_path / "stalled"
    earlier = stored(project)
    with subprocess.Popen(
        ["outfold", "run"],
        cwd=project.root,
        env=os.environ | {"STALL": str(stalled)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    ) as running:
        try:
            while not stalled.exists():
                assert running.poll() is None, running.stderr.read()
                time.sleep(0.02)
            with pytest.raises(OutfoldError, match="another run is at work"):
                run(project)
            os.killpg(running.pid, sign)
            said = running.communicate(timeout=30)[1]  # the stalled fit would take an hour
        finally:
            running.kill()
    assert running.returncode == code
    assert sign == signal.SIGKILL or said.startswith("Stopped.")
    with pytest.raises(ProcessLookupError):
        os.killpg(running.pid, 0)

    finished = stored(project)
    assert len(finished - earlier) == 2
    assert run(project) == run(undisturbed)
    assert finished < stored(project)
    assert len(stored(project) - finished) == 1


def test_a_model_on_auto_may_fail_without_losing_the_submission(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("out of order")

    monkeypatch.setattr("xgboost.Booster", refuse)
    project = make_project(tmp_path, models={"xgboost": {"use": "auto"}, "linear": {}})
    run(project)
    assert list(scores(project)["models"]) == ["linear"]
    change(project, models={"xgboost": {"use": True}, "linear": {}})
    with pytest.raises(OutfoldError, match='"xgboost" failed: RuntimeError: out of order'):
        run(project)
