"""The tutorial's own commands, in order, and what its project can then do."""

import json
import re
import shlex
import subprocess
from itertools import groupby
from pathlib import Path

import pytest
from workbench.bench import configure, cut_example, metrics

from outfold.errors import OutfoldError
from outfold.project import Project

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def shell(script):
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_leads_to_a_submission_and_a_library_that_a_teammate_can_pull(tmp_path, outfold, monkeypatch):
    cut_example(tmp_path / "outfold/data/raw")
    project = Project.at(tmp_path / "work")
    project.root.mkdir()
    monkeypatch.chdir(project.root)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Ada")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "ada@example.org")

    said = {}
    lines = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)).splitlines()
    # outfold's commands run in this process, which spares each its start-up.
    for ours, group in groupby(lines, lambda line: line.startswith("outfold ")):
        for command in group if ours else ["\n".join(group)]:
            said[command] = outfold(*shlex.split(command)[1:]) if ours else shell(command)

    def output(words):
        return next(text for command, text in said.items() if words in command)

    assert 'New columns: "humid", "visib"' in output("outfold try")
    assert len(output("outfold trials").splitlines()) == 4
    assert "Warning" not in output("outfold import")
    assert "Running stage 'blend'" in output("dvc exp run") and "Running stage 'train'" not in output("dvc exp run")
    scores, committed = metrics(project), json.loads(shell("git show HEAD:metrics.json"))
    assert {"library/ada", "library/baseline"} <= scores["models"].keys() and scores["cv"] != committed["cv"]
    assert re.search(rf"all rows +{scores['cv']:.5f} +{committed['cv']:.5f}", output("compare with-ada"))
    commit = shell("git rev-parse --short HEAD").strip()
    assert re.search(rf"{scores['cv']:.5f} +0.71000 +- +{commit}\+", output("outfold submissions"))

    assert "A and B score the same" in outfold("compare", "HEAD:linear", "linear")
    with pytest.raises(OutfoldError, match="is no model, blend, library entry or DVC experiment"):
        outfold("compare", "with-bob", "blend")
    configure(project, "auc", "blend.method=average")
    with pytest.raises(OutfoldError, match=r"stale: params\.yaml changed"):
        outfold("submit", "--competition", "flights", "-m", "again")

    remote = "printf '[core]\\nremote = team\\n[remote \"team\"]\\nurl = ../../remote\\n' > .dvc/config.local"
    shell(f"{remote}; dvc push; git clone -q . ../ada; cd ../ada; {remote}; dvc pull -R library")
    for path in project.library.glob("*/*"):
        assert (tmp_path / "ada" / path.relative_to(project.root)).read_bytes() == path.read_bytes()
