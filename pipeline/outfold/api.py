"""outfold from Python, without DVC or git.

The stages run in a process of their own. They set thread limits and other state of the interpreter, and a library can
abort; none of that may reach a notebook.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from outfold.bundles import Bundle, bundle_tables, own_folds
from outfold.config.writing import params_text
from outfold.errors import OutfoldError
from outfold.files import read_json, write_parquet, write_text
from outfold.members import load_members
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.scaffold import default_config
from outfold.tables import copy_source, table_of_frame

Frame = Any  # of pandas or polars


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """The tables are polars frames if train was one, and pandas frames otherwise."""

    cv: float
    """The cross-validated score of the submission, in the metric's units."""
    submission: Frame = field(repr=False)
    """In the sample's form."""
    leaderboard: Frame = field(repr=False)
    """`name`, `kind` (blend or model), `score`, and each model's `weight` in the submitted blend; the best first."""
    oof: Frame = field(repr=False)
    """By id: the fold, the true target, and the blend's and each model's out-of-fold predictions."""
    report: str = field(repr=False)
    """The report, as HTML."""


def run(
    train: str | os.PathLike[str] | Frame,
    test: Frame = None,
    sample: Frame = None,
    *,
    metric: str,
    preset: str = "standard",
    time_limit: float | None = None,
    target: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    tables: Mapping[str, Frame] | None = None,
    folder: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> Result:
    """Run every stage on a competition's folder or zip, which is only read, or on its frames.

    `settings` holds sections of `params.yaml`, such as `{"validation": {"folds": 10}}`, and `tables` the frames that
    `data.tables` or `data.original` name. With a `folder` to work in, a second call reuses the finished folds and
    `features/custom.py` there takes effect; without one, nothing is left on disk. Bad input raises `OutfoldError`.
    """
    given = dict(settings or {})
    given["budget"] = {"preset": preset, "time_limit": time_limit, **given.get("budget", {})}
    given["data"] = {"target": target if isinstance(target, str) else list(target), **given.get("data", {})}
    config = default_config(metric, given)
    with ExitStack() as stack:
        project = Project.at(Path(folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="outfold-"))))
        if (project.root / "dvc.yaml").exists():
            raise OutfoldError(f"{folder} is a DVC project, whose params.yaml would be lost; give another folder.")
        if not project.artifacts.exists():
            project.refuse_foreign_outputs()
        raw = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="outfold-data-")))
        frames = {"test": test, "sample_submission": sample, **(tables or {})}
        project = replace(project, raw=_files(train, {n: f for n, f in frames.items() if f is not None}, raw))
        project.artifacts.mkdir(parents=True, exist_ok=True)  # marks the folder as ours, even if this run fails
        write_text(project.params, params_text(config))
        _run_apart(project, quiet)
        return _result(project, as_polars=isinstance(train, pl.DataFrame))


def _files(train: Any, others: dict[str, Frame], scratch: Path) -> Path:
    """The folder that holds the competition's files."""
    if isinstance(train, str | os.PathLike):
        if others:
            raise OutfoldError(f"train is the path {train}, so {' and '.join(others)} must be files there, not frames.")
        source = Path(train).expanduser().resolve()
        if source.is_dir() and any(path.is_file() for path in source.iterdir()):
            return source
        copy_source(source, scratch)
        return scratch
    if "test" not in others:
        raise OutfoldError("test is missing; give its frame after train's.")
    for name, frame in ({"train": train} | others).items():
        write_parquet(scratch / f"{Path(name).name}.parquet", table_of_frame(name, frame))
    return scratch


def _run_apart(project: Project, quiet: bool) -> None:
    command = [sys.executable, "-m", "outfold", "run", "--data", str(project.raw)]
    # The child imports what the notebook can, such as the module of the user's own metric.
    paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONIOENCODING": "utf-8", "DVC_ROOT": str(project.root)}
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as faults,
        subprocess.Popen(
            command, cwd=project.root, env=environment, stdout=subprocess.PIPE, stderr=faults, encoding="utf-8"
        ) as child,
    ):
        try:
            for line in child.stdout or ():
                if not quiet and not line.startswith("Wrote "):
                    print(line, end="", flush=True)
            child.wait()
        finally:
            child.kill()
        faults.seek(0)
        said = faults.read().strip()
    if child.returncode < 0:
        raise OutfoldError(f"the run was killed by signal {-child.returncode}, most likely for memory. {said}".strip())
    if child.returncode:
        raise OutfoldError(f"\n{said}".rpartition("\nError: ")[2].strip())


def _result(project: Project, as_polars: bool) -> Result:
    prepared, scores = Prepared.load(project.made_by("prepare")), read_json(project.made_by("blend") / "scores.json")
    chosen = scores["chosen"]
    members = {"blend": load_members(project.made_by("blend"))[chosen]} | load_members(project.made_by("train"))
    bundle = Bundle(members={n: each.predictions for n, each in members.items()}, folds=own_folds(prepared), about={})
    made = bundle_tables(bundle, prepared)
    texts = [column.name for column in made["folds"] if column.dtype == pl.String]
    written = pl.read_csv(project.submission.read_bytes(), infer_schema=False)
    values = [] if prepared.form.labelled or prepared.form.layout == "candidates" else list(prepared.form.outputs)
    tables = {
        "submission": pl.DataFrame([c.cast(pl.Float64) if c.name in values else _plain(c) for c in written]),
        "leaderboard": _leaderboard(
            scores, read_json(project.made_by("submit") / "decision.json")["greater_is_better"]
        ),
        "oof": made["folds"].with_columns(_plain(made["folds"][name]) for name in texts).hstack(made["oof"][:, 1:]),
    }
    return Result(
        cv=scores["blends"][chosen],
        report=project.report.read_text(encoding="utf-8"),
        **{name: table if as_polars else table.to_pandas() for name, table in tables.items()},
    )


def _plain(text: pl.Series) -> pl.Series:
    """Ids and labels become integers only where that keeps their spelling."""
    numbers = text.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(text) else text


def _leaderboard(scores: Mapping[str, Any], greater_is_better: bool) -> pl.DataFrame:
    weights = scores["weights"][scores["chosen"]]
    rows = [(name, "blend", score, None) for name, score in scores["blends"].items()]
    rows += [(name, "model", score, weights.get(name, 0.0)) for name, score in scores["models"].items()]
    schema = {"name": pl.String, "kind": pl.String, "score": pl.Float64, "weight": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row").sort("score", descending=greater_is_better, maintain_order=True)
