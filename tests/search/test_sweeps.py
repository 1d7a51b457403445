import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from projects import change, defaults, make_project, run, scores, stored, succeeds, write_competition

from outfold.errors import ClusterError, OutfoldError
from outfold.execution.workers import LocalWorkers
from outfold.project import Project
from outfold.search.journal import journal_path
from outfold.sweeps import list_trials, tune_by_hand

MODELS = {"lightgbm": {"params": {"rounds": 30}}}


def sweep(project, trials, model="lightgbm"):
    tune_by_hand(project, model, trials, None)
    return list_trials(project, model)


def outcomes(trials):
    return [(trial["params"], trial["state"], trial["loss"]) for trial in trials]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("swept"), models=MODELS)
    return project, sweep(project, 12)


@pytest.fixture
def project(swept, tmp_path):
    return Project.at(shutil.copytree(swept[0].root, tmp_path / "copy"))


def test_trials_differ_and_weak_ones_are_pruned(swept):
    _, trials = swept
    assert len({json.dumps(trial["params"]) for trial in trials}) == 12
    assert {trial["state"] for trial in trials} == {"complete", "pruned"}
    assert all((trial["score"] is None) == (trial["state"] == "pruned") for trial in trials)


def test_a_sweep_in_parts_on_one_worker_equals_one_in_one_go(swept, tmp_path):
    project = make_project(tmp_path, models=MODELS, budget={"preset": "quick", "workers": 1})
    assert [len(sweep(project, total)) for total in (2, 7, 3)] == [2, 7, 7]
    assert outcomes(sweep(project, 12)) == outcomes(swept[1])


def test_a_journal_torn_by_a_kill_goes_on_without_fitting(swept, project):
    journal, folds = journal_path(project.sweeps, "lightgbm"), stored(project)
    journal.write_bytes(journal.read_bytes()[:-40])
    assert len(list_trials(project, "lightgbm")) == 11
    assert outcomes(sweep(project, 12)) == outcomes(swept[1])
    assert stored(project) == folds


def test_two_experiments_share_one_journal(swept, tmp_path):
    both = [Project.at(make_project(tmp_path / name, models=MODELS).root, home=tmp_path) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        for trials in pool.map(sweep, both, [8, 8]):
            assert outcomes(trials) == outcomes(swept[1][:8])


def test_the_next_run_blends_finished_trials_without_fitting_them(swept, project):
    before = stored(project)
    run(project)
    finished = {f"lightgbm_trial_{trial['number']}": trial["score"] for trial in swept[1] if trial["score"]}
    assert scores(project)["models"].keys() == {"lightgbm", *finished}
    assert {name: scores(project)["models"][name] for name in finished} == pytest.approx(finished)
    assert len(stored(project) - before) == 3


def test_trials_on_other_data_are_not_mixed_in_but_their_best_goes_first(swept, project):
    write_competition(project.raw, defaults(seed=5))
    run(project)
    assert list(scores(project)["models"]) == ["lightgbm"]
    assert list_trials(project, "lightgbm") == []
    best = min((trial for trial in swept[1] if trial["loss"]), key=lambda trial: trial["loss"])
    (first,) = sweep(project, 1)
    assert first["params"] == best["params"]
    assert first["loss"] != best["loss"]


def test_optuna_itself_opens_the_journal(swept):
    project, trials = swept
    storage = JournalStorage(JournalFileBackend(str(journal_path(project.sweeps, "lightgbm"))))
    study = optuna.load_study(study_name=None, storage=storage)
    assert [trial.params for trial in study.trials] == [trial["params"] for trial in trials]
    assert study.best_value == min(trial["loss"] for trial in trials if trial["loss"])


def tree(**space):
    return {"tree": {"estimator": "sklearn.tree.DecisionTreeClassifier", "space": space}}


def test_a_failed_trial_is_recorded_and_the_sweep_goes_on(tmp_path):
    project = make_project(tmp_path, models=tree(max_depth={"choices": [-1, 2]}))
    trials = sweep(project, 8, "tree")
    assert {(trial["params"]["max_depth"], trial["state"]) for trial in trials} == {(-1, "fail"), (2, "complete")}
    assert "max_depth" in trials[0]["fault"]


def test_a_lost_cluster_is_not_held_against_the_trials(project, monkeypatch):
    def lost(*_):
        raise ClusterError("lost")

    with ThreadPoolExecutor() as pool:
        monkeypatch.setattr(LocalWorkers, "submit", lambda *_: pool.submit(lost))
        with pytest.raises(ClusterError):
            sweep(project, 16)
    assert len(list_trials(project, "lightgbm")) == 12


@pytest.mark.parametrize(
    ("models", "name", "message"),
    [
        (tree(max_depth={"low": -9, "high": -1}), "tree", "every trial of tree failed.*max_depth"),
        (tree(), "tree", "nothing to tune"),
        (MODELS, "lightgmb", "did you mean lightgbm"),
    ],
)
def test_a_sweep_that_cannot_work_says_why(project, models, name, message):
    change(project, models=models)
    with pytest.raises(OutfoldError, match=message):
        sweep(project, 2, name)


def test_the_tune_stage_runs_the_trials_that_params_ask_for(tmp_path):
    models = {"linear": {"space": {"bends": {"low": 1, "high": 2}}, "params": {"levels": False}}}
    project = make_project(tmp_path, models=models, tune={"trials": 5})
    run(project)
    trials = list_trials(project, "linear")
    assert len(trials) == 5
    assert all(trial["params"]["bends"] in (1, 2) and "levels" not in trial["params"] for trial in trials)


def test_the_command_prints_its_own_lines_alone(tmp_path):
    done = succeeds(make_project(tmp_path, models=MODELS).root, "outfold", "tune", "lightgbm", "--trials", "2")
    assert "lightgbm has 2 trials" in done.stdout
    assert done.stderr == ""
