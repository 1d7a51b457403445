import shutil

import pytest
from projects import make_project, run

from outfold.project import Project


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("finished"))
    run(project)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished run, to change or to break."""
    return Project.at(shutil.copytree(finished.root, tmp_path / "copy"))
