import re

import pytest
from workbench.bench import configure, metrics, snapshot, write_custom

from outfold.errors import OutfoldError


def overall(said):
    return tuple(map(float, re.search(r"all rows +(\S+) +(\S+)", said).groups()))


def test_a_column_that_helps_is_told_from_one_that_does_not(project, outfold):
    before = snapshot(project.artifacts)
    assert "No column or step has changed" in outfold("try")
    write_custom(project, "def add_columns(rows):\n    return rows.with_columns(odd=pl.col('code') % 2)")
    said = outfold("try")
    assert 'New columns: "odd"' in said and "fold 3" in said and re.search("A is better.*p < 0.001 over rows", said)
    write_custom(project, "def add_columns(rows):\n    return rows.with_columns(idle=pl.col('code') % 7)")
    changed, earlier = overall(outfold("try"))
    assert abs(changed - earlier) < (overall(said)[0] - earlier) / 3
    assert snapshot(project.artifacts) == before


def test_a_dropped_column_and_a_new_step_are_tried_on_a_named_model(project, outfold):
    configure(project, "auc", "data.drop=[a]", "features.steps=[{step: count, columns: [shop]}]")
    said = outfold("try", "--model", "linear")
    changed, earlier = overall(said)
    assert 'Columns gone: "a"' in said and 'New steps: "count"' in said
    assert changed + 0.1 < earlier == round(metrics(project)["models"]["linear"], 5)


def test_compare_scores_each_kind_of_name_as_the_run_did(project, outfold):
    scores = metrics(project)
    outfold("keep", "first")
    assert "A and B score the same" in outfold("compare", "blend", "first")
    wanted = scores["blends"]["rank_average"], scores["models"]["lightgbm"]
    assert overall(outfold("compare", "rank_average", "lightgbm")) == pytest.approx(wanted, abs=1e-4)
    with pytest.raises(OutfoldError, match=r"is no model.*did you mean linear"):
        outfold("compare", "blend", "liner")


@pytest.mark.parametrize("command", ["try", "compare blend linear", "keep first", "export out", "predict a -o b"])
def test_commands_that_need_a_run_say_so(project, outfold, command):
    (project.artifacts).rename(project.root / "gone")
    with pytest.raises(OutfoldError, match="no finished run"):
        outfold(*command.split())
