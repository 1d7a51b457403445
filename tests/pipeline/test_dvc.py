"""The installed commands, as a user types them."""

import shutil
from pathlib import Path

from projects import contents, defaults, scores, succeeds, write_competition

from outfold.config.params import load_config
from outfold.config.writing import params_text
from outfold.project import Project
from outfold.stages.table import dvc_yaml

ROOT = Path(__file__).parents[2]


def test_the_repository_is_a_project_as_init_writes_one():
    assert (ROOT / "dvc.yaml").read_text() == dvc_yaml()
    assert (ROOT / "params.yaml").read_text() == params_text(load_config(ROOT / "params.yaml"))


def test_dvc_repro_and_outfold_run_give_the_same_bytes(tmp_path):
    source, project = write_competition(tmp_path / "download", defaults()), Project.at(tmp_path / "my project")
    project.root.mkdir()
    succeeds(project.root, "outfold", "init", source, "--metric", "auc", "--preset", "quick")
    assert (project.root / "dvc.yaml").read_text() == dvc_yaml()
    twin = Project.at(shutil.copytree(project.root, tmp_path / "twin"))
    twin.params.write_text(twin.params.read_text().replace("workers: null", "workers: 1"))

    succeeds(project.root, "dvc", "repro")
    succeeds(twin.root, "outfold", "run")
    assert project.submission.read_bytes() == twin.submission.read_bytes()
    assert scores(project) == scores(twin)
    assert scores(project)["cv"] > 0.9
    assert contents(project.raw) == contents(twin.raw) == contents(source)

    assert succeeds(project.root, "dvc", "repro").stdout.count("Running stage") == 1  # the fingerprint
