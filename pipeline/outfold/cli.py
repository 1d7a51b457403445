"""The `outfold` command: parse, call, print. Imports are lazy, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated, Any, Literal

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
Models = Annotated[
    list[str] | None, typer.Option("--model", help='Take these models, by name or as "lightgbm*", not the blend.')
]


@app.callback()
def _start() -> None:
    from outfold.terminal import show_log

    show_log()


@app.command(epilog="Example: outfold init ~/Downloads/titanic.zip --metric accuracy --time-limit 300")
def init(
    source: Annotated[str, typer.Argument(help="A folder or a zip with the competition's files, or kaggle:SLUG.")],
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
    init_project(Project.at(Path.cwd()), source, metric, with_assignments(settings, set_ or []))


@app.command(epilog="Example: outfold run")
def run(
    data: Annotated[Path | None, typer.Option(help="A folder to read the files from, in place of data/raw.")] = None,
) -> None:
    """Run every stage in one process, without DVC. The result is the same as that of `dvc repro`."""
    from outfold.stages.runner import run_all

    run_all(Project.of_process(raw=data and data.resolve()))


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
    from outfold.workbench.cleaning import clean_store

    print(f"Freed {clean_store(Project.of_process()) / 1e6:.1f} MB.")


@app.command("try", epilog="Example: outfold try")
def try_(
    model: Annotated[str | None, typer.Option(help="A model of the last run, in place of a quick LightGBM.")] = None,
) -> None:
    """Say whether the columns or steps changed since the last run help, by one model on the same folds."""
    from outfold.workbench.trying import try_change

    try_change(Project.of_process(), model)


@app.command(epilog="Example: outfold compare blend lightgbm")
def compare(
    a: Annotated[str, typer.Argument(help="blend, a blender, a model, a library entry, or EXPERIMENT[:NAME].")],
    b: Annotated[str, typer.Argument(help="Another.")],
) -> None:
    """Give the difference between two models, blends or DVC experiments, and whether it is more than noise."""
    from outfold.workbench.comparing import compare_named

    compare_named(Project.of_process(), a, b)


@app.command(epilog="Example: outfold keep first-week")
def keep(name: Annotated[str, typer.Argument(help="The entry's name in library/.")], models: Models = None) -> None:
    """Freeze the last run's predictions in the library, from which they join every later blend."""
    from outfold.workbench import keeping

    keeping.keep(Project.of_process(), name, models or [])


@app.command(epilog="Example: outfold export ../for-ada")
def export(folder: Annotated[Path, typer.Argument(help="A new folder.")], models: Models = None) -> None:
    """Write the folds and the last run's out-of-fold and test predictions as CSV tables keyed by id."""
    from outfold.workbench import keeping

    keeping.export(Project.of_process(), folder, models or [])


@app.command("import", epilog="Example: outfold import oof.csv test.csv --name ada")
def import_(
    source: Annotated[Path, typer.Argument(help="A folder such as `export` writes, or an out-of-fold table.")],
    test: Annotated[Path | None, typer.Argument(help="After an out-of-fold table, the test table.")] = None,
    name: Annotated[str | None, typer.Option(help="The entry's name in library/; by default the source's.")] = None,
    folds: Annotated[Path | None, typer.Option(help="A table of id and fold, if the first table has no fold.")] = None,
) -> None:
    """Add a teammate's predictions to the library, matched by id."""
    from outfold.workbench.keeping import import_predictions

    import_predictions(Project.of_process(), source, test, folds, name)


@app.command(epilog="Example: outfold blend a.csv b.csv c.csv --output team.csv")
def blend(
    files: Annotated[list[Path], typer.Argument(help="Two or more submissions.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("blend.csv"),
    method: Annotated[
        Literal["voting", "rank_average", "average"] | None,
        typer.Option(help="By default voting for labels, and rank_average for numbers."),
    ] = None,
    weight: Annotated[list[float] | None, typer.Option(help="Repeat it for each file, in order.")] = None,
) -> None:
    """Vote on or average finished submissions. It needs no project."""
    from outfold.workbench.merging import blend_files

    blend_files(Project.of_process(), files, output, method, weight or [])


@app.command(epilog="Example: outfold check team.csv")
def check(file: Annotated[Path, typer.Argument(help="Any submission.")] = Path("submission.csv")) -> None:
    """Check a submission's header, ids and values against the sample."""
    from outfold.workbench import checking

    checking.check(Project.of_process(), file)


@app.command(epilog="Example: outfold predict stage2.csv --output stage2_submission.csv")
def predict(
    file: Annotated[Path, typer.Argument(help="Rows with the test file's columns.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    without_library: Annotated[
        bool, typer.Option("--without-library", help="Blend only this project's own models, with new weights.")
    ] = False,
) -> None:
    """Predict a later test file, with the last run's recipe, configurations, weights and decision rule."""
    from outfold.workbench import predicting

    predicting.predict(Project.of_process(), file, output, without_library)


@app.command(epilog='Example: outfold submit -m "first try"')
def submit(
    message: Annotated[str, typer.Option("--message", "-m", help="What Kaggle shows beside the submission.")],
    file: Annotated[Path | None, typer.Option(help="Another file than submission.csv.")] = None,
    competition: Annotated[str | None, typer.Option(help="In place of submission.kaggle in params.yaml.")] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the score.")] = 300,
) -> None:
    """Check the submission, upload it to Kaggle, and record its public score beside cv and the commit."""
    from outfold.workbench import submitting

    submitting.submit(Project.of_process(), message, file, competition, wait)


@app.command(epilog="Example: outfold submissions")
def submissions(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False) -> None:
    """List what was submitted, and how well cv tracks the leaderboard."""
    import json
    import sys
    from contextlib import redirect_stdout

    from outfold.errors import inert
    from outfold.workbench import submitting

    with redirect_stdout(sys.stderr):  # a warning must not spoil the JSON
        entries = submitting.submissions(Project.of_process())
    print(json.dumps(entries, indent=1) if as_json else inert("\n".join(submitting.submission_lines(entries))))


def main() -> None:
    run_to_exit(app)
