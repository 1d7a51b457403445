import json
import logging
import os
import shutil
import sys
from pathlib import Path

import pytest
from workbench.bench import new_project

from outfold.cli import app
from outfold.project import Project
from outfold.stages.runner import run_stages


@pytest.fixture(autouse=True)
def kaggle(tmp_path_factory, monkeypatch):
    """Every test here finds the stand-in before the real command. Call this to change or read what it knows."""
    folder = tmp_path_factory.mktemp("kaggle")
    command, state = folder / "kaggle", folder / "state.json"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{Path(__file__).parent}/kaggle_stand_in.py" "$@"\n')
    command.chmod(0o755)
    state.write_text("{}")
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("STAND_IN_STATE", str(state))

    def known(**changes):
        state.write_text(json.dumps(json.loads(state.read_text()) | changes))
        return json.loads(state.read_text())

    return known


@pytest.fixture
def outfold(tmp_path, monkeypatch, capsys):
    """Runs a command line in `tmp_path`, in this process, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logging.getLogger("outfold"), name, getattr(logging.getLogger("outfold"), name))

    def call(*arguments):
        capsys.readouterr()
        app(list(map(str, arguments)), prog_name="outfold", standalone_mode=False)
        return capsys.readouterr().out

    return call


@pytest.fixture
def rerun(outfold):
    """`outfold run` up to the submission, since drawing the report takes longer than all the rest."""

    def run():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("outfold.stages.report.run", lambda context: None)
            return outfold("run")

    return run


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("finished"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("outfold.stages.report.run", lambda context: None)
        run_stages(project)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished run under `auc`."""
    shutil.copytree(finished.root, tmp_path, dirs_exist_ok=True)
    return Project.at(tmp_path)
