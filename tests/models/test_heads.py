import numpy as np
import pytest

from outfold.heads import Heads
from outfold.task import Loss, Task, Truth


@pytest.mark.parametrize(("second", "objectives"), [(slice(8, 16), ["multiclass"]), (slice(0, 8), ["binary"] * 2)])
def test_rare_targets_become_one_problem_only_if_none_loses_its_rows(second, objectives):
    y = np.zeros((1000, 2))
    y[:8, 0] = y[second, 1] = 1
    truth = Truth(task=Task(kind="multilabel", targets=("a", "b"), classes=("0", "1")), y=y)
    assert [head.objective for head in Heads.of(truth, Loss(name="logloss")).each] == objectives
