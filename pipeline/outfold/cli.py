"""The `outfold` command: parse, call, print. Imports are lazy, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated, Any

import typer

from outfold.process import run_to_exit
from outfold.project import Project

app = typer.Typer(
    help="From a tabular competition's files to a strong submission. Start with `outfold init`, then `dvc repro`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _start() -> None:
    from outfold.terminal import show_log

    show_log()


@app.command(epilog="Example: outfold init ~/Downloads/titanic.zip --metric accuracy --time-limit 300")
def init(
    source: Annotated[str, typer.Argument(help="A folder or a zip with the competition's files.")],
    metric: Annotated[str, typer.Option(help="Such as auc, accuracy, logloss, f1, qwk, map@3, rmse, rmsle or mae.")],
    preset: Annotated[str, typer.Option(help="quick, standard or thorough.")] = "standard",
    time_limit: Annotated[float | None, typer.Option(help="Seconds for the whole of `dvc repro`.")] = None,
    target: Annotated[list[str] | None, typer.Option(help="A column to predict; repeat it for several.")] = None,
    id: Annotated[str | None, typer.Option(help="The column that names a row.")] = None,
    weight: Annotated[str | None, typer.Option(help="A column of row weights.")] = None,
    group: Annotated[str | None, typer.Option(help="A column whose rows must stay in one fold.")] = None,
    time: Annotated[str | None, typer.Option(help="A column that orders the rows in time.")] = None,
    set_: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any other key of params.yaml.")
    ] = None,
) -> None:
    """Make the current folder a project, and say what was understood of the files."""
    from outfold.config.params import with_assignments
    from outfold.scaffold import init_project

    settings: dict[str, Any] = {
        "data": {"target": target or [], "id": id, "weight": weight, "group": group, "time": time},
        "budget": {"preset": preset, "time_limit": time_limit},
    }
    init_project(Project.at(Path.cwd()), Path(source).expanduser(), metric, with_assignments(settings, set_ or []))


@app.command(epilog="Example: outfold run")
def run() -> None:
    """Run every stage in one process, without DVC. The result is the same as that of `dvc repro`."""
    from outfold.stages.runner import run_stages

    run_stages(Project.of_process())


@app.command(epilog="Example: outfold tune lightgbm --trials 200")
def tune(
    model: Annotated[str, typer.Argument(help="An entry of `models` in params.yaml.")],
    trials: Annotated[int | None, typer.Option(min=1, help="Ended trials to reach, pruned ones included.")] = None,
    time_limit: Annotated[float | None, typer.Option(min=0, help="Seconds to go on for.")] = None,
) -> None:
    """Run or continue a model's sweep. The next `dvc repro` blends its trials."""
    from outfold.sweeps import tune_by_hand

    if trials is None and time_limit is None:
        raise typer.BadParameter("give --trials or --time-limit.")
    tune_by_hand(Project.of_process(), model, trials, time_limit)


@app.command(epilog="Example: outfold trials lightgbm --json")
def trials(
    model: Annotated[str, typer.Argument(help="An entry of `models` in params.yaml.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List the trials of a model's sweep on the current data, folds and features."""
    import json

    from outfold.sweeps import list_trials, trial_line

    listed = list_trials(Project.of_process(), model)
    print(json.dumps(listed, indent=1) if as_json else "\n".join(map(trial_line, listed)) or "No trials yet.")


@app.command(epilog="Example: outfold clean")
def clean() -> None:
    """Delete the stored folds that neither the last run nor its sweeps use. Sweeps and kept predictions stay."""
    from outfold.sweeps import clean_store

    print(f"Freed {clean_store(Project.of_process()) / 1e6:.1f} MB.")


def main() -> None:
    run_to_exit(app)
