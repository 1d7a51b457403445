"""Where fits run. On one machine that is threads: the libraries release the GIL, and the features exist once."""

import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from typing import Protocol

from threadpoolctl import threadpool_limits

from outfold.config.budget import BudgetConfig
from outfold.errors import OutfoldError
from outfold.execution.candidate import Fit
from outfold.execution.dataset import Dataset
from outfold.execution.fitting import FoldResult, fit_fold
from outfold.execution.gpu import gpu_count, require_cuda_build, require_gpu
from outfold.execution.machine import cores, fits_at_once, threads_for
from outfold.models import find_family

# Refits are launched from several threads. A module that one of them is importing is in `sys.modules` already, so
# another would go on to spend its fit's seconds waiting for it, or deadlock in scikit-learn's circular imports.
_loading = threading.Lock()


class Workers(Protocol):
    count: int  # how many fits run at once

    def submit(self, dataset: Dataset, fit: Fit) -> Future[FoldResult]: ...

    def close(self) -> None: ...


def open_workers(budget: BudgetConfig, dataset: Dataset) -> Workers:
    if not budget.cluster:
        return LocalWorkers(budget, dataset)
    if not find_spec("distributed"):
        raise OutfoldError(
            f'params.yaml: budget.cluster is "{budget.cluster}", which needs Dask; run `pip install "outfold[dask]"`.'
        )
    from outfold.execution.cluster import ClusterWorkers

    return ClusterWorkers(budget.cluster, budget.device, dataset)


def load_libraries(family: str, device: str = "cpu") -> None:
    with _loading:
        new = [module for module in find_family(family).modules if module not in sys.modules]
        try:
            for module in new:
                import_module(module)
        except ImportError as fault:
            remedy = 'run `pip install "outfold[neural]"`' if fault.name == "torch" else "install it"
            raise OutfoldError(f'params.yaml: the model "{family}" cannot be imported ({fault}); {remedy}.') from fault
        if new:
            limit_threads()
    if device == "cuda":
        require_cuda_build(family)


def limit_threads() -> None:
    """Sums in BLAS depend on its thread count, and the cores are better spent on other fits."""
    threadpool_limits(1, "blas")


class LocalWorkers:
    def __init__(self, budget: BudgetConfig, dataset: Dataset) -> None:
        if budget.device == "cuda":
            require_gpu(gpu_count(), "this machine")
        self.threads = threads_for(dataset)
        self.count = fits_at_once(dataset, budget.workers or max(1, cores() // self.threads))
        if budget.time_limit:
            # Only a preset promises the same bytes on any machine, so here the threads follow the cores.
            self.threads = max(1, min(cores() // self.count, 8 * self.threads - 7))
        self.device = budget.device
        self.pool = ThreadPoolExecutor(self.count, initializer=threadpool_limits, initargs=(1,))
        # A booster takes the GIL once a round, and would wait 5 ms for it whenever another thread runs Python.
        sys.setswitchinterval(2e-4)

    def submit(self, dataset: Dataset, fit: Fit) -> Future[FoldResult]:
        load_libraries(fit.candidate.family, self.device)
        return self.pool.submit(fit_fold, dataset, fit, self.threads, self.device)

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
