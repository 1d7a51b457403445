import numpy as np
import pytest
from projects import dataset_of, defaults, loans, make_project, run, scores, stored

from outfold.config.budget import BudgetConfig
from outfold.errors import OutfoldError
from outfold.execution import gpu
from outfold.execution.candidate import Candidate
from outfold.execution.runner import Runner
from outfold.execution.store import FoldStore

needs_gpu = pytest.mark.skipif(not gpu.gpu_count(), reason="needs an NVIDIA GPU")
ON_GPU = {"preset": "quick", "device": "cuda"}


def test_without_a_gpu_nothing_is_trained(tmp_path, monkeypatch):
    monkeypatch.setattr("outfold.execution.workers.gpu_count", lambda: 0)
    project = make_project(tmp_path, budget=ON_GPU)
    with pytest.raises(OutfoldError, match=r'budget.device is "cuda", but this machine has no NVIDIA GPU'):
        run(project)
    assert not stored(project)


def test_a_build_without_cuda_is_refused_rather_than_left_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr("outfold.execution.workers.gpu_count", lambda: 1)
    monkeypatch.setattr("xgboost.build_info", lambda: {"USE_CUDA": False})
    gpu.require_cuda_build.cache_clear()
    with pytest.raises(OutfoldError, match="the installed xgboost cannot use the GPU"):
        run(make_project(tmp_path, budget=ON_GPU, models={"xgboost": {}}))


@pytest.fixture(scope="module", params=["auc", "logloss", "rmse", "mae"])
def dataset(request, tmp_path_factory):
    rows = loans(20_000)
    noisy = rows["risk"].to_numpy() + np.random.default_rng(1).normal(0, 0.7, len(rows))
    y = {"auc": np.digitize(noisy, [0]), "logloss": np.digitize(noisy, [-1, 1])}.get(request.param, noisy)
    rows = rows.drop("risk").with_columns(y=y)
    return dataset_of(make_project(tmp_path_factory.mktemp("gpu"), rows, metric=request.param))


@needs_gpu
@pytest.mark.parametrize("family", gpu.BUILDS)
def test_the_gpu_comes_near_the_cpus_loss(dataset, family, tmp_path):
    params = {"epochs": 10} if family == "mlp" else {"learning_rate": 0.1, "rounds": 300}
    losses = {}
    for device in ("cpu", "cuda"):
        with Runner(dataset, FoldStore(tmp_path), BudgetConfig(device=device, workers=3)) as runner:
            [outcome] = runner.run([Candidate(name=family, family=family, params=params)])
        losses[device] = outcome.loss
    print(family, dataset.heads.each[0].objective, losses)
    assert losses["cuda"] == pytest.approx(losses["cpu"], rel=0.03)


@needs_gpu
def test_all_three_share_the_gpu_in_one_run(tmp_path):
    project = make_project(tmp_path, defaults(8_000), budget=ON_GPU, models={family: {} for family in gpu.BUILDS})
    run(project)
    assert all(scores(project)["models"][family] > 0.9 for family in gpu.BUILDS)
