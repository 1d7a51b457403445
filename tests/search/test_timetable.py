"""How the time limit is shared, on a runner that fits nothing and a clock that stands still."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from outfold.config.models import ModelConfig
from outfold.execution.dataset import Dataset
from outfold.models.family import Shape
from outfold.search.effort import PRESETS
from outfold.search.portfolio import Entry
from outfold.search.timetable import OVERRUN, Timetable


@pytest.fixture
def launches(tmp_path):
    def launch(families, *, left, probe, folds=4, promised=(0, 0), forward=False, spare=False):
        """The seconds that each family's fits get."""
        given = {}
        runner = SimpleNamespace(
            dataset=Dataset(
                tables={},
                keys={},
                heads=SimpleNamespace(each=[0]),
                weights=None,
                folds=SimpleNamespace(forward=forward, splits=range(folds)),
                seed=0,
            ),
            wait_for_room=lambda: None,
            seconds_promised=lambda: promised,
            submit=lambda candidate: given.update({candidate.name: candidate.seconds * OVERRUN}) or Future(),
        )
        about = {"shape": Shape(rows=1000, columns=10), "effort": PRESETS["quick"], "user_key": ""}
        about |= {"model": ModelConfig(use="auto"), "forecast": False, "probed": False, "time_to_spare": spare}
        entries = [Entry(name=family, family=family, **about) for family in families]
        Timetable(runner, entries, probe, SimpleNamespace(left=lambda: left), tmp_path / f"{left}.json").run()
        return given

    return launch


def test_a_model_that_can_only_just_finish_gets_all_the_time(launches):
    assert launches(["lightgbm", "catboost"], left=400, probe=90)["lightgbm"] == pytest.approx(200, abs=0.01)


def test_with_time_to_spare_some_is_kept_for_a_second_round(launches):
    assert launches(["lightgbm"], left=400, probe=1)["lightgbm"] == pytest.approx(100, abs=0.01)


def test_fits_that_are_still_running_and_the_refit_are_allowed_for(launches):
    assert launches(["lightgbm"], left=100, probe=90, promised=(30, 0))["lightgbm"] == pytest.approx(35, abs=0.01)
    assert launches(["lightgbm"], left=60, probe=90, folds=2, forward=True)["lightgbm"] == pytest.approx(30, abs=0.01)
    assert launches(["lightgbm"], left=40, probe=90, folds=2, spare=True)["lightgbm"] == pytest.approx(20, abs=0.01)


def test_torch_is_not_loaded_for_the_last_few_seconds(launches):
    assert "mlp" not in launches(["lightgbm", "mlp"], left=6, probe=0.01)
