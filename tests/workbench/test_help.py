import subprocess
import sys

import pytest
from typer.main import get_command

from outfold.cli import app


@pytest.mark.parametrize("command", get_command(app).commands)
def test_every_command_shows_an_example(outfold, command):
    assert f"Example: outfold {command}" in outfold(command, "--help")


def test_help_and_the_first_stage_load_no_heavy_library():
    script = "import sys, outfold.cli, outfold.stages.runner; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "polars", "pydantic", "dvc"} & set(loaded)
