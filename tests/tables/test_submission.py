import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outfold.errors import OutfoldError
from outfold.tables import SubmissionForm, check_submission, write_submission

THREE = "id,x,y\n1,1,b\n2,2,a a\n3,3,c\n"
SEARCHES = {
    "train": "search,item,x,y\n1,a,1,0\n1,b,2,1\n",
    "test": "search,item,x\n2,a,1\n3,a,1\n2,b,2\n2,c,3\n",
    "config": {"group": "search"},
    "metric": "map@2",
}


@pytest.fixture
def submit(tmp_path):
    """The lines of the file, by way of a saved form and a check."""

    def submit(competition, answers):
        competition.form.save(tmp_path / "form")
        form, path = SubmissionForm.load(tmp_path / "form"), tmp_path / "out/submission.csv"
        write_submission(form.table(competition.truth.task, np.array(answers)), path)
        check_submission(path, form, competition.truth.task)
        return path.read_text(encoding="utf-8").splitlines()

    return submit


CASES = {
    "the sample's order and spelling": (
        {"test": "id,x\n04,1\n05,2\n", "sample_submission": "ID;P\n05;0\n04;0\n"},
        [[0.1 + 0.2], [1e-12]],
        ["ID,P", "05,1e-12", "04,0.30000000000000004"],
    ),
    "labels": ({"metric": "accuracy", "train": THREE}, [[2.0], [0.0]], ["id,y", "4,c", "5,a a"]),
    "a column for each class": (
        {"train": THREE, "sample_submission": "id,y_c,y_a_a,y_b\n4,0,0,0\n5,0,0,0\n"},
        [[0.5, 0.3, 0.2]] * 2,
        ["id,y_c,y_a_a,y_b", "4,0.2,0.5,0.3", "5,0.2,0.5,0.3"],
    ),
    "two classes in two columns": (
        {"sample_submission": "id,p1,p0\n4,0,0\n5,0,0\n"},
        [[0.25], [1]],
        ["id,p1,p0", "4,0.25,0.75", "5,1.0,0.0"],
    ),
    "two targets in another order": (
        {"metric": "rmse", "train": "id,x,a,b\n1,1,1,2\n2,2,3,4\n", "sample_submission": "b,id,a\n0,4,0\n0,5,0\n"},
        [[1, 2], [3, 4]],
        ["b,id,a", "2.0,4,1.0", "4.0,5,3.0"],
    ),
    "several flags": (
        {"metric": "accuracy", "train": "id,x,a,b\n1,1,1,0\n2,2,0,1\n", "sample_submission": "id,a,b\n4,0,0\n5,0,0\n"},
        [[1, 0], [1, 1]],
        ["id,a,b", "4,1,0", "5,1,1"],
    ),
    "top classes": (
        {"metric": "map@2", "train": THREE, "sample_submission": "id,y\n4,a a|b\n5,a a|b\n"},
        [[2, 0], [1, 2]],
        ["id,y", "4,c|a a", "5,b|c"],
    ),
    "candidates in a list": (
        SEARCHES | {"sample_submission": "search,item\n3,a\n2,a b\n"},
        [[0.1], [0.5], [0.2], [0.9]],
        ["search,item", "3,a", "2,c b"],
    ),
    "candidates scored": (
        SEARCHES | {"sample_submission": "search,item,y\n3,a,0\n2,a,0\n2,b,0\n2,c,0\n"},
        [[0.1], [0.5], [0.2], [0.9]],
        ["search,item,y", "3,a,0.5", "2,a,0.1", "2,b,0.2", "2,c,0.9"],
    ),
    "ids in the sample only": (
        {"train": "x,y\n1,0\n1,1\n", "test": "x\n7\n7\n", "sample_submission": "row,y\n1,0\n2,0\n"},
        [[0.1], [0.2]],
        ["row,y", "1,0.1", "2,0.2"],
    ),
    "two targets and no id": (
        {
            "metric": "rmse",
            "train": "x,a,b\n1,1,2\n2,3,4\n",
            "test": "x\n1\n2\n",
            "sample_submission": "a,b\n1,2\n2,3\n",
        },
        [[5, 6], [7, 8]],
        ["a,b", "5.0,6.0", "7.0,8.0"],
    ),
    "no id and no sample": (
        {"train": "x,y\n0.5,0\n1.5,1\n", "test": "x\n2.5\n3.5\n", "sample_submission": None},
        [[0.1], [0.2]],
        ["y", "0.1", "0.2"],
    ),
}


@pytest.mark.parametrize(("files", "answers", "lines"), CASES.values(), ids=CASES)
def test_answers_land_in_the_samples_form(load, submit, files, answers, lines):
    assert submit(load(**files), answers) == lines


def test_a_class_that_only_the_sample_has_gets_a_little(load):
    competition = load(train=THREE, sample_submission="id,a a,b,new,c\n4,0,0,0,0\n5,0,0,0,0\n")
    row = competition.form.table(competition.truth.task, np.array([[0.5, 0.3, 0.2]] * 2)).row(0)[1:]
    assert row == pytest.approx((0.5, 0.3, 0, 0.2), abs=1e-4)
    assert row[2] > 0
    assert sum(row) == pytest.approx(1)


def test_a_rare_class_that_the_sample_lacks_is_left_out(load):
    train = "id,x,y\n" + "".join(f"{10 + row},1,{'abc'[row % 3]}\n" for row in range(60)) + "9,1,typo\n"
    competition = load(train=train, sample_submission="id,y_a,y_b,y_c\n4,0,0,0\n5,0,0,0\n")
    assert (competition.truth.task.classes, competition.train_rows) == (("a", "b", "c"), 60)
    assert "typo" in competition.notes[0]


def test_a_later_test_file_brings_its_own_ids(load, submit, tmp_path):
    later = tmp_path / "later.csv"
    competition = load(later="X,id\n9,b7\n8,a3\n7,c1\n", test_file=later, sample_submission="Id,P\n5,0\n4,0\n")
    assert competition.rows["x"].to_list()[3:] == [9, 8, 7]
    assert submit(competition, [[0.1], [0.2], [0.3]]) == ["Id,P", "b7,0.1", "a3,0.2", "c1,0.3"]
    with pytest.raises(OutfoldError, match=r'later\.csv lacks "x"'):
        load(later="id,z\n1,2\n", test_file=later)


@pytest.mark.parametrize(("metric", "wrong"), [("auc", np.nan), ("rmse", np.inf), ("accuracy", 2), ("accuracy", 0.5)])
def test_unusable_answers_make_no_table(load, metric, wrong):
    competition = load(metric)
    with pytest.raises(OutfoldError, match='id "5"'):
        competition.form.table(competition.truth.task, np.array([[1], [wrong]]))


@pytest.mark.parametrize(
    ("metric", "text", "message"),
    [
        ("auc", "id,p\n4,0\n5,0\n", 'header is "id", "p"'),
        ("auc", "id,y\n4,0\n", r'1 id missing \("5"\)'),
        ("auc", "id,y\n4,0\n4,0\n6,0\n", r'repeated \("4"\).*not in the sample \("6"\)'),
        ("auc", "id,y\n4,\n5,inf\n", 'empty.*not a finite number.*"inf" in row 2'),
        ("accuracy", "id,y\n4,0\n5,1.0\n", 'not among the labels.*"1.0"'),
        ("map@2", "id,y\n4,0 1\n5,1 7\n", 'unknown item.*"1 7"'),
    ],
)
def test_a_faulty_submission_is_named(load, tmp_path, metric, text, message):
    competition = load(metric)
    (tmp_path / "mine.txt").write_text(text)
    with pytest.raises(OutfoldError, match=message):
        check_submission(tmp_path / "mine.txt", competition.form, competition.truth.task)


@settings(
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each example writes every file anew
)
@given(
    ids=st.lists(st.text("0123456789ab_é,", min_size=1, max_size=5), min_size=10, max_size=10, unique=True),
    labels=st.lists(st.sampled_from(["None", "NA", "a,b", "é", 'x"y', "<b>"]), min_size=3, max_size=5, unique=True),
    order=st.permutations(range(5)),
)
def test_each_id_gets_its_own_label_back_as_written(load, submit, ids, labels, order):
    labels = ["plain", *labels, *labels][:5]
    table = pl.DataFrame({"id": ids, "x": range(10), "y": labels * 2})
    competition = load(
        "accuracy",
        train=table[:5].write_csv(),
        test=table[5:].drop("y").write_csv(),
        sample_submission=table[5:][order].select("id", y=0).write_csv(),
    )
    assert submit(competition, competition.truth.y) == table[5:][order].drop("x").write_csv().splitlines()
