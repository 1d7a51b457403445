"""Calling git and DVC in a project."""

import shutil
import subprocess
import sys

from outfold.project import Project


def git(project: Project, *arguments: str) -> subprocess.CompletedProcess[str]:
    return _call(project, "git", *arguments)


def dvc(project: Project, *arguments: str) -> subprocess.CompletedProcess[str]:
    return _call(project, sys.executable, "-m", "dvc", *arguments)


def is_versioned(project: Project) -> bool:
    return (project.root / ".dvc").is_dir() and bool(shutil.which("git"))


def current_commit(project: Project) -> str | None:
    """With a `+` if tracked files have changed since."""
    if not is_versioned(project) or (found := git(project, "rev-parse", "--short", "HEAD")).returncode:
        return None
    return found.stdout.strip() + "+" * bool(git(project, "status", "--porcelain", "--untracked-files=no").stdout)


def _call(project: Project, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True, errors="replace", check=False)
