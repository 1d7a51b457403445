import json
from importlib.metadata import PackageNotFoundError, distribution

import pytest
from workbench.bench import configure, labelled, metrics, rows, write_custom

from outfold.config.params import load_config
from outfold.errors import OutfoldError
from outfold.workbench.submitting import submission_lines

SUBMIT = ("submit", "--competition", "flights", "--message")
FAULTS = {"no_credentials": "kaggle auth login", "rules_not_accepted": "competitions/flights/rules", "down": "500"}


def test_the_stand_in_and_outfold_rely_only_on_what_the_installed_client_says():
    try:
        client = distribution("kaggle")  # read as text: importing it would look for credentials
    except PackageNotFoundError:
        pytest.skip("needs the extra `kaggle`")
    source = "".join(client.locate_file(f"kaggle/{n}.py").read_text() for n in ("cli", "api/kaggle_api_extended"))
    for phrase in (
        "Authentication required to call the Kaggle API.",
        "you may need to accept its rules first at",
        "Remaining today: {",
        "Submission ref: %s",
        "No submissions found",
        "User cancelled operation",
        '["ref", "fileName", "date", "description", "status", "publicScore", "privateScore"]',
        *(f'"{word}"' for word in ("submission-limits", "--path", "--file", "--message", "--page-size", "--csv")),
    ):
        assert phrase in source


def test_init_downloads_and_remembers_the_competition(finished, tmp_path, outfold, kaggle):
    kaggle(files=str(finished.raw))
    outfold("init", "kaggle:flights", "--metric", "auc")
    assert (tmp_path / "data/raw/train.csv").read_bytes() == (finished.raw / "train.csv").read_bytes()
    assert load_config(tmp_path / "params.yaml").submission.kaggle == "flights"


@pytest.mark.parametrize(("slug", "message"), [("flihgts", "no open competition"), ("--help", "names no competition")])
def test_a_failed_download_leaves_nothing(tmp_path, outfold, slug, message):
    with pytest.raises(OutfoldError, match=message):
        outfold("init", f"kaggle:{slug}", "--metric", "auc")
    assert not list(tmp_path.iterdir())


def test_a_submission_is_sent_once_and_its_score_awaited(project, outfold, kaggle, monkeypatch):
    monkeypatch.setattr("outfold.workbench.submitting.FIRST_PAUSE", 0.01)
    kaggle(pending=2)
    message = '-x, "$(quoted)"\nand a second line'
    assert "Public score: 0.71" in outfold(*SUBMIT, message)
    with pytest.raises(OutfoldError, match="sent already"):
        outfold(*SUBMIT, "again")
    [entry] = json.loads(outfold("submissions", "--json"))
    assert (entry["cv"], entry["public"]) == (metrics(project)["cv"], 0.71)
    assert [each["message"] for each in kaggle()["sent"]] == [message]


def test_a_late_score_is_fetched_later_and_kept_for_when_kaggle_is_down(project, outfold, kaggle):
    kaggle(pending=1)
    assert "Not scored yet" in outfold(*SUBMIT, "slow", "--wait", 0)
    assert "0.71000" in outfold("submissions")
    kaggle(down=True)
    assert json.loads(outfold("submissions", "--json"))[0]["public"] == 0.71


def test_a_file_that_could_not_be_scored_is_an_error(project, outfold, kaggle):
    kaggle(status="ERROR")
    with pytest.raises(OutfoldError, match="could not score"):
        outfold(*SUBMIT, "first")


@pytest.mark.parametrize(("state", "message"), [*(({k: True}, v) for k, v in FAULTS.items()), ({"limit": 0}, "daily")])
def test_refusals_name_their_cause_and_record_nothing(project, outfold, kaggle, state, message):
    kaggle(**state)
    with pytest.raises(OutfoldError, match=message) as caught:
        outfold(*SUBMIT, "first")
    assert "secret" not in str(caught.value)
    assert not project.submission_log.exists() and not kaggle().get("sent")


CHANGES = {
    "params.yaml": lambda project: configure(project, "auc", "seed=3"),
    "features/": lambda project: write_custom(project, ""),
    "data/raw": lambda project: labelled(rows(300, 9), "auc").write_csv(project.raw / "train.csv"),
    "submission.csv": lambda project: project.submission.write_text(project.submission.read_text() + "\n"),
}


@pytest.mark.parametrize("changed", CHANGES)
def test_a_stale_file_is_not_sent(project, outfold, kaggle, changed):
    CHANGES[changed](project)
    with pytest.raises(OutfoldError, match=f"stale: {changed} changed"):
        outfold(*SUBMIT, "first")
    assert not kaggle().get("sent")


def test_the_list_says_how_cv_tracks_the_leaderboard():
    rest = {"time": "2027-01-05T10:00", "private": None, "commit": None, "message": "", "status": "complete"}
    scores = [(0.70, 0.69), (0.72, 0.72), (0.74, 0.70), (None, 0.9)]
    summary = submission_lines([{"cv": cv, "public": public, **rest} for cv, public in scores])[-1]
    assert "-0.01667 on average" in summary and "2 of 3 pairs" in summary and "correlation is 0.50" in summary
