"""`outfold check`, and the check that a command's output replaces nothing of value."""

import logging
from pathlib import Path

from outfold.config.params import load_config
from outfold.errors import OutfoldError
from outfold.preparing import read_competition
from outfold.project import Project
from outfold.tables import Competition, check_submission
from outfold.tables.names import counted
from outfold.user_code import make_importable

log = logging.getLogger(__name__)


def check(project: Project, file: Path) -> None:
    competition = competition_of(project)
    check_submission(file, competition.form, competition.truth.task)
    log.info("%s is a valid submission of %s.", file, counted(competition.form.rows, "row"))


def check_output(project: Project, output: Path, inputs: list[Path]) -> None:
    place = output.resolve()
    if place in (project.submission, *(path.resolve() for path in inputs)) or place.is_relative_to(project.raw):
        raise OutfoldError(f"--output is {output}, which is an input or belongs to the pipeline; name another file.")
    if output.is_dir():
        raise OutfoldError(f"--output is {output}, which is a folder; name a file.")


def competition_of(project: Project) -> Competition:
    make_importable(project)
    return read_competition(project, load_config(project.params))
