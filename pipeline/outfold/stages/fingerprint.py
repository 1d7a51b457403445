"""Writes down what DVC cannot see, so that a change to it reruns the stages that depend on it."""

from pathlib import Path

from outfold.digests import code_digest, files_digest
from outfold.project import Project


def run(project: Project, out: Path) -> None:
    digests = {
        "code": code_digest(),
        "user_code": user_digest(project),
        "sweeps": files_digest(project.sweeps, project.hand_sweeps.name),
        "library": files_digest(project.library),
    }
    for name, value in digests.items():
        (out / f"{name}.txt").write_text(value + "\n")


def user_digest(project: Project) -> str:
    return files_digest(project.user_code, "*.py")
