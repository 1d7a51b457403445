from pathlib import Path

import nbformat
import polars as pl
import pytest
from nbclient import NotebookClient
from projects import defaults, write_competition
from sklearn.metrics import roc_auc_score
from workbench.bench import SMALL, cut_example, metrics, rows, snapshot

import outfold
from outfold.config.params import with_assignments
from outfold.errors import OutfoldError
from outfold.project import Project
from outfold.scaffold import init_project

NOTEBOOK = Path(__file__).parents[2] / "examples/quickstart.ipynb"


def test_frames_give_what_the_command_gives_without_git_or_dvc(finished, monkeypatch):
    monkeypatch.setenv("PATH", "")
    train, test = (pl.read_csv(finished.raw / f"{name}.csv") for name in ("train", "test"))
    result = outfold.run(train, test, metric="auc", settings=with_assignments({}, SMALL), quiet=True)
    assert result.submission.write_csv() == finished.submission.read_text()
    assert result.cv == metrics(finished)["cv"] == pytest.approx(roc_auc_score(train["y"], result.oof["blend"]))
    assert result.oof["id"].equals(train["id"]) and result.leaderboard["score"].is_sorted(descending=True)
    assert result.leaderboard["weight"].sum() == pytest.approx(1)


def test_bad_input_is_an_exception_with_the_commands_message(tmp_path):
    with pytest.raises(outfold.OutfoldError, match=r'^params.yaml: metric is "rsme"'):
        outfold.run(rows(30), rows(9).drop("y"), metric="rsme")
    with pytest.raises(outfold.OutfoldError, match="test is missing"):
        outfold.run(rows(30), metric="rmse")
    with pytest.raises(outfold.OutfoldError, match="does not exist"):
        outfold.run(tmp_path / "absent", metric="rmse")


def test_the_notebook_runs_on_a_read_only_folder_and_leaves_its_kernel_as_it_was(tmp_path):
    raw, folder = cut_example(tmp_path / "data/raw"), tmp_path / "examples"
    folder.mkdir()
    raw.chmod(0o555)
    before, notebook = snapshot(raw), nbformat.read(NOTEBOOK, as_version=4)
    state = "(sys.getswitchinterval(), gc.get_threshold(), os.getcwd(), list(sys.path), os.getenv('OMP_WAIT_POLICY'))"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"import gc, os, sys\nstate = {state}"))
    notebook.cells.append(nbformat.v4.new_code_cell(f"assert state == {state} and 'lightgbm' not in sys.modules"))
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    raw.chmod(0o755)
    assert snapshot(raw) == before and [path.name for path in folder.iterdir()] == ["submission.csv"]
    assert pl.read_csv(folder / "submission.csv")["id"].equals(pl.read_csv(raw / "sample_submission.csv")["id"])


def test_another_tools_submission_is_not_replaced(tmp_path):
    raw, theirs = write_competition(tmp_path / "given", defaults()), tmp_path / "submission.csv"
    theirs.write_text("mine")
    with pytest.raises(OutfoldError, match="a run would replace it"):
        outfold.run(raw, metric="auc", folder=tmp_path)
    with pytest.raises(OutfoldError, match="a run would replace it"):
        init_project(Project.at(tmp_path), raw, "auc", {})
    assert theirs.read_text() == "mine"
