from pathlib import Path

import polars as pl
import pytest
from workbench.bench import labelled, new_project, rows

from outfold.errors import OutfoldError


def written(**texts):
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text)
    return [f"{name}.csv" for name in texts]


def test_labels_are_voted_on_by_id_whatever_their_spelling(outfold):
    outfold("blend", *written(a="id,y\n01,0\n02,1\n", b="id,y\n02,0.0\n01,1.0\n", c="id,y\n01,1\n02,1\n"))
    assert Path("blend.csv").read_text() == "id,y\n01,1\n02,1\n"


def test_numbers_are_averaged_by_rank_unless_told_otherwise(outfold):
    low = "id,y\n1,0.01\n2,0.02\n3,0.03\n"
    files = written(a=low, b=low, c="id,y\n1,0.9\n2,0.5\n3,0.1\n")
    outfold("blend", *files)
    assert pl.read_csv("blend.csv")["y"].arg_sort().to_list() == [0, 1, 2]
    outfold("blend", *files, "--method", "average", *["--weight", 1] * 2, "--weight", 2)
    assert pl.read_csv("blend.csv")["y"].to_list() == pytest.approx([0.455, 0.26, 0.065])


def test_lists_are_merged_by_place(tmp_path, outfold):
    new_project(tmp_path, "map@2", train=labelled(rows(30), "logloss"), test=rows(1).drop("y"))
    outfold("blend", *written(a="id,y\nr0000,low mid\n", b="id,y\nr0000,top mid\n", c="id,y\nr0000,mid top\n"))
    assert Path("blend.csv").read_text() == "id,y\nr0000,mid top\n"


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        ("id,y\n1,cat\n3,dog\n", [], 'lacks the id "2"'),
        ("id,z\n1,cat\n2,dog\n", [], "one competition"),
        ("id,y\n1,cat\n2,\n", [], "empty cells"),
        ("id,y\n1,cat\n2,cat\n", ["--method", "average"], "use --method voting"),
        ("id,y\n1,cat\n2,cat\n", ["--weight", 1], "give 2"),
        ("id,y\n1,cat\n2,cat\n", ["-o", "a.csv"], "is an input"),
    ],
)
def test_submissions_that_do_not_fit_are_refused(outfold, second, options, message):
    with pytest.raises(OutfoldError, match=message):
        outfold("blend", *written(a="id,y\n1,cat\n2,dog\n", b=second), *options)
    assert not Path("blend.csv").exists()


def test_check_accepts_any_order_and_names_what_is_wrong(project, outfold):
    pl.read_csv(project.submission).reverse().write_csv("other.csv")
    assert "valid submission of 60 rows" in outfold("check", "other.csv")
    pl.read_csv(project.submission)[1:].write_csv("other.csv")
    with pytest.raises(OutfoldError, match=r'1 id missing.*"r1000"'):
        outfold("check", "other.csv")


def test_spaces_around_ids_do_not_keep_rows_apart(outfold):
    outfold("blend", *written(a="id,y\nr1,cat\nr2,dog\n", b="id,y\n r2 ,dog\nr1 ,cat\n"))
    assert Path("blend.csv").read_text() == "id,y\nr1,cat\nr2,dog\n"
