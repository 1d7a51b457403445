"""`outfold init`: making a folder a project."""

import logging
import shutil
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from outfold.config.params import Config, parse_config
from outfold.config.writing import params_text
from outfold.errors import OutfoldError
from outfold.preparing import prepare_competition, read_competition, summary
from outfold.project import Project
from outfold.search.portfolio import default_models
from outfold.stages.checks import check_against_target, check_settings
from outfold.stages.table import dvc_yaml
from outfold.tables import copy_source
from outfold.user_code import CUSTOM, make_importable
from outfold.versioning import dvc, git
from outfold.workbench import kaggle

log = logging.getLogger(__name__)

CUSTOM_TEXT = '''"""Your own columns. `dvc repro` notices every edit."""

import polars as pl


def add_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` holds train and test together, typed, without the target. Return the same rows in the same order.

    For example: `return rows.with_columns(price_per_room=pl.col("price") / pl.col("rooms"))`
    """
    return rows


# To change the predictions themselves, out of fold and on test alike, define:
# def postprocess(rows, predictions): return predictions
'''
IGNORED = ("/artifacts/", "/state/", "/submission.csv", "/submission.stale.csv", "/report.html", "__pycache__/")
FIXED_FILES = {
    CUSTOM: CUSTOM_TEXT,
    ".dvcignore": "__pycache__\n/state\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
}


def default_config(metric: str, settings: Mapping[str, Any]) -> Config:
    """`settings` holds sections of `params.yaml`, each with only the keys that differ from the defaults."""
    models: dict[str, Any] = {name: {"use": model.use} for name, model in default_models().items()}
    for name, model in settings.get("models", {}).items():
        # Setting one key of a model on `auto` leaves it so; naming a model that is off turns it on.
        on_auto = isinstance(model, dict) and models.get(name) == {"use": "auto"}
        models[name] = models[name] | model if on_auto else model
    return parse_config({"metric": metric, **settings, "models": models})


def init_project(project: Project, source: Path | str, metric: str, settings: Mapping[str, Any]) -> None:
    """Nothing is overwritten, and if the files cannot be understood nothing is left behind."""
    for name in ("params.yaml", "dvc.yaml"):
        if (project.root / name).exists():
            raise OutfoldError(f"{name} exists, so this folder is a project already; edit it, or use an empty folder.")
    project.refuse_foreign_outputs()
    make_importable(project)
    if slug := kaggle.slug_in(str(source)):
        settings = {**settings, "submission": {**settings.get("submission", {}), "kaggle": slug}}
    config = default_config(metric, settings)
    check_settings(config)
    created = next((folder for folder in (project.raw.parent, project.raw) if not folder.exists()), None)
    if slug:
        with tempfile.TemporaryDirectory(dir=project.root, prefix=".download-") as folder:
            copy_source(kaggle.download(slug, Path(folder)), project.raw)
    elif (path := Path(source).expanduser()).resolve() != project.raw:
        copy_source(path, project.raw)
    try:
        competition = read_competition(project, config)
        prepared = prepare_competition(competition, project, config)
        check_against_target(config, prepared.truth)
    except OutfoldError:
        if created:
            shutil.rmtree(created, ignore_errors=True)
        raise
    for name, text in (FIXED_FILES | {"dvc.yaml": dvc_yaml(), "params.yaml": params_text(config)}).items():
        if not (path := project.root / name).exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
    _ignore(project.root / ".gitignore")
    _track(project)
    for line in [*competition.notes, *summary(prepared)]:
        log.info("%s", line)
    if not find_spec("torch"):
        log.info('For the neural network too: pip install "outfold[neural]", and add `mlp: {use: auto}` to models.')
    log.info("Next: `dvc repro`. Settings are in params.yaml, and your own columns go in %s.", CUSTOM)


def _ignore(path: Path) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * bool(present) + "".join(f"{line}\n" for line in IGNORED if line.encode() not in present))


def _track(project: Project) -> None:
    """DVC's experiments see only what git or DVC tracks."""
    if not shutil.which("git"):
        raise OutfoldError("git is not installed, and DVC needs it. The project is written: `outfold run` works.")
    inside = git(project, "rev-parse", "--git-dir").returncode == 0
    if not inside or git(project, "check-ignore", "-q", "params.yaml").returncode == 0:
        git(project, "init", "-q")
    if not git(project, "ls-files", "data/raw").stdout:
        added = dvc(project, "add", "-q", "data/raw")
        if added.returncode:
            log.warning("`dvc add data/raw` failed, and `dvc exp` needs it: %s", added.stderr.strip())
