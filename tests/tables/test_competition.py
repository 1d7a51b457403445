import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables import limits, load_competition, table_of_frame
from outfold.task import Expects

ROWS = [(1, 0.5), (2, 1.5), (3, 2.5), (4, 3.5), (5, 4.5)]
SAME = {
    "clean": {},
    "no sample": {"sample_submission": None},
    "test reordered and respelled": {"test": " X ,ID\n3.5,4\n4.5,5\n"},
    "test in another dialect": {"test": "id;x\n4;3,5\n5;4,5\n"},
    "empty target in test": {"test": "id,x,y\n4,3.5,NA\n5,4.5,NA\n"},
    "placeholder target in test": {"test": "id,x,y\n4,3.5,0\n5,4.5,0\n"},
    "placeholder target, and a train-only column": {
        "train": "id,x,twice,y\n1,0.5,0,0\n2,1.5,2,1\n3,2.5,0,0\n",
        "test": "id,x,y\n4,3.5,0\n5,4.5,0\n",
    },
    "units and totals": {"train": "id,x,y\nno.,kg,yes/no\n1,0.5,0\n2,1.5,1\n3,2.5,0\nTotal,4.5,1\n"},
    "train-only column": {"train": "id,x,twice,y\n1,0.5,0,0\n2,1.5,2,1\n3,2.5,0,0\n"},
    "no sample, and a sparse column that is empty in test": {
        "train": "id,x,pool,y\n1,0.5,NA,0\n2,1.5,big,1\n3,2.5,NA,0\n",
        "test": "id,x,pool\n4,3.5,NA\n5,4.5,NA\n",
        "sample_submission": None,
    },
    "missing target": {"train": "id,x,y\n1,0.5,0\n8,9,NA\n2,1.5,1\n9,9,\n3,2.5,0.0\n"},
    "sample spelled differently": {"sample_submission": "Row,Probability\n4,0\n5,0\n"},
    "saved row index": {
        "train": ",id,x,y\n0,1,0.5,0\n1,2,1.5,1\n2,3,2.5,0\n",
        "test": ",id,x\n0,4,3.5\n1,5,4.5\n",
        "sample_submission": ",id,y\n0,4,0\n1,5,0\n",
    },
}


def labelled(*labels):
    return "id,x,y\n" + "".join(f"{10 + row},{row},{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize("files", SAME.values(), ids=SAME)
def test_understood_like_the_clean_files(load, files):
    competition = load(**files)
    assert (competition.rows.columns, competition.rows.rows()) == (["id", "x"], ROWS)
    assert (competition.id, competition.train_rows, competition.train_ids.to_list()) == ("id", 3, ["1", "2", "3"])
    assert (competition.truth.task.classes, competition.truth.y.tolist()) == (("0", "1"), [[0], [1], [0]])
    assert len(competition.form.header) == 2


def test_what_is_left_out_is_said_once_with_a_count(load):
    assert load().notes == []
    assert '"x", for cells such as "about 4"' in load(test="id,x\n4,3.5\n5,about 4\n").notes[0]
    assert load(**SAME["missing target"]).notes == ["Left out 2 rows of train.csv with no target."]
    assert load(**SAME["train-only column"]).notes == ['Left out 1 column with no values in test.csv: "twice".']


@pytest.mark.parametrize(
    ("metric", "labels", "config", "kind", "classes"),
    [
        ("auc", ["10", "9", "-1"], {}, "multiclass", ("-1", "9", "10")),
        ("auc", ["c10", "c9", "NA"], {}, "multiclass", ("c9", "c10", "NA")),
        ("auc", ["True", "False", "NA", "TRUE"], {}, "binary", ("False", "True")),
        ("auc", ["yes", "no", "NA"], {}, "binary", ("no", "yes")),
        ("auc", ["cat", "dog", "NaN", "#N/A", "NAT"], {}, "multiclass", ("cat", "dog", "NAT")),
        ("qwk", ["grade 10", "grade 2"], {}, "ordinal", ("grade 2", "grade 10")),
        ("qwk", ["1", "-1", "0"], {}, "ordinal", ("-1", "0", "1")),
        ("auc", ["Mild", "None"], {}, "binary", ("None", "Mild")),
        ("auc", ["Fraud", "Not fraud"], {}, "binary", ("Not fraud", "Fraud")),
        ("auc", ["bad", "good"], {"positive": "bad"}, "binary", ("good", "bad")),
        ("qwk", ["3", "10", "5"], {}, "ordinal", ("3", "5", "10")),
        ("qwk", ["high", "low"], {"ratings": ["low", "mid", "high"]}, "ordinal", ("low", "high")),
        ("rmse", ["3", "10", "5"], {}, "regression", ()),
    ],
)
def test_tasks_and_the_order_of_classes(load, metric, labels, config, kind, classes):
    task = load(metric, config, train=labelled(*labels), sample_submission=None).truth.task
    assert (task.kind, task.classes) == (kind, classes)


@pytest.mark.parametrize(("area", "prices"), [("85,5", [185_000, 950]), ("85.5", [185, 950])])
def test_the_target_follows_the_decimal_mark_of_the_other_columns(load, area, prices):
    competition = load("rmse", train=f"id;x;y\n1;{area};185.000\n2;60;950\n", test="id;x\n4;3\n5;4\n")
    assert competition.truth.y[:, 0].tolist() == prices


def test_the_id_is_typed_in_rows_and_text_in_the_form(load):
    competition = load(
        train="day,y\n01/01/2020,0\n02/01/2020,1\n", test="day\n21/02/2020\n", sample_submission="day,y\n2020-02-21,0\n"
    )
    assert competition.rows["day"][2] == datetime(2020, 2, 21)
    assert competition.form.keys.rows() == [("2020-02-21",)]


def test_weights_and_train_only_groups(load):
    train = "id,x,w,shop,y\n1,1,2,b,0\n2,2,1,a,\n3,3,0.5,,1\n6,3,1,b,1\n"
    competition = load(config={"weight": "w", "group": "shop"}, train=train)
    assert competition.truth.weights.tolist() == [2, 0.5, 1]
    assert competition.truth.groups.tolist() == [0, 1, 0]
    assert competition.rows["shop"].to_list() == ["b", None, "b", None, None]
    assert (competition.folds_only, competition.rows.columns) == (["shop"], ["id", "x", "shop"])


def test_original_rows_are_typed_and_coded_like_train(load):
    config = {"original": "source.csv", "original_weight": 0.25}
    competition = load(config=config, source="Y;X;other\n1.0;7,5;a\n2;8;b\n0;;c\n")
    rows, truth = competition.original
    assert (rows.schema, rows.rows()) == (competition.rows.schema, [(None, 7.5), (None, None)])
    assert (truth.y.tolist(), truth.weights.tolist()) == ([[1], [0]], [0.25, 0.25])


def test_frames_give_what_files_give_and_stay_whole(tmp_path):
    train = pl.DataFrame({"id": [1, 2, 3], "x": [0.5, 1.5, 2.5], "y": [False, True, False]})
    test = pd.DataFrame({"x": [3.5, "4.5"]}, index=pd.Index([4, 5], name="id"))
    for name, frame in (("train", train), ("test", test)):
        table_of_frame(name, frame).write_parquet(tmp_path / f"{name}.parquet")
    competition = load_competition(tmp_path, DataConfig(), Expects(target="classes", answer="labels"))
    assert (competition.rows.rows(), competition.truth.task.classes) == (ROWS, ("False", "True"))
    assert (train.shape, test.shape) == ((3, 3), (2, 1))
    np.testing.assert_array_equal(competition.truth.y[:, 0], [0, 1, 0])


REFUSED = {
    "sample id absent": ({"sample_submission": "id,y\n4,0\n99,0\n"}, 'sample_submission.csv has 1 id.*"99"'),
    "test id absent": ({"sample_submission": "id,y\n4,0\n"}, 'test.csv has 1 id.*"5"'),
    "id repeats in test": ({"test": "id,x\n4,1\n4,2\n"}, 'test.csv: the id "4".*rows 1 and 2'),
    "id repeats in train": ({"train": "id,x,y\n1,1,0\n1,2,1\n"}, 'train.csv: the id "1"'),
    "dates against numbers": ({"test": "id,x\n4,2020-01-01\n5,2020-01-02\n"}, '"x" has dates in one'),
    "no test": ({"test": None}, "no test file.*data.test"),
    "one class": ({"train": labelled(1, 1)}, 'only "1"'),
    "constant target": ({"metric": "rmse", "train": labelled(1, 1)}, "nothing to learn"),
    "words to regress": ({"metric": "rmse", "train": labelled(*range(200), "high")}, '"high" in row 201'),
    "infinite target": ({"metric": "rmse", "train": labelled(1, "inf", 2)}, '"inf" in row 2'),
    "fractions as classes": ({"train": labelled(*np.arange(60) + 0.5)}, "fractions"),
    "too many classes": ({"train": labelled(*range(limits.CLASSES + 1))}, "limit is 2,000"),
    "ratings in words": ({"metric": "qwk", "train": labelled("low", "high")}, "data.ratings"),
    "ratings with signs": ({"metric": "qwk", "train": labelled("<10", "10-20", ">20")}, "data.ratings"),
    "one column for three classes": ({"train": labelled(0, 1, 2)}, "1 column to fill"),
    "two candidates": ({"train": "id,x,a,b\n1,1,0,1\n2,2,1,0\n"}, '"a", "b".*data.target'),
    "misspelt target": ({"config": {"target": "yy"}}, 'data.target is "yy".*did you mean y'),
    "unknown positive": ({"config": {"positive": "yes"}}, "data.positive"),
    "negative weight": ({"config": {"weight": "x"}, "train": "id,x,y\n1,1,0\n2,-1,1\n"}, '"-1" in row 2'),
    "control characters": ({"sample_submission": "id,y\n4,0\n\x1b[2J,0\n"}, r"\\x1b\[2J"),
}


@pytest.mark.parametrize(("change", "message"), REFUSED.values(), ids=REFUSED)
def test_refused_with_the_value_and_the_remedy(load, change, message):
    with pytest.raises(OutfoldError, match=message):
        load(**change)


def test_the_example_loads_without_heavy_libraries():
    script = """
import sys, pathlib
from outfold.config.data import DataConfig
from outfold.tables import load_competition
from outfold.task import Expects
found = load_competition(pathlib.Path(sys.argv[1]), DataConfig(), Expects(target="classes", answer="probabilities"))
print(found.train_rows, *{"pandas", "scipy", "sklearn", "pyarrow", "clevercsv"} & set(sys.modules))
"""
    raw = Path(__file__).parents[2] / "data/raw"
    assert subprocess.check_output([sys.executable, "-c", script, raw], text=True).split() == ["16000"]
