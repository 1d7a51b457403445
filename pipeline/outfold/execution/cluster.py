"""The same fits on the workers of a Dask cluster, whose own scheduler places them and replaces those that are lost."""

import sys
import threading
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary

import distributed
from threadpoolctl import threadpool_limits

from outfold.digests import LIBRARIES, digest, library_versions, source_digest
from outfold.errors import ClusterError, OutfoldError
from outfold.execution.candidate import Fit
from outfold.execution.dataset import Dataset
from outfold.execution.fitting import FoldResult, fit_fold
from outfold.execution.gpu import gpu_count, require_gpu
from outfold.execution.machine import threads_for
from outfold.execution.workers import load_libraries
from outfold.imports import use_sources, user_sources

CONNECT_SECONDS = 4
# Besides the libraries that fit, those that carry the tasks.
CARRIERS = ("dask", "distributed", "pandas", "pydantic")

Software = dict[str, str | None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Parcel:
    """What goes to each worker once."""

    dataset: Dataset
    user_code: dict[str, bytes]
    software: Software


class ClusterWorkers:
    def __init__(self, address: str, device: str, dataset: Dataset) -> None:
        self.place = f'params.yaml: budget.cluster is "{address}"'
        self.device, self.threads = device, threads_for(dataset)
        try:
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as fault:
            raise ClusterError(
                f"{self.place}, where no Dask scheduler answers ({fault}); start `dask scheduler` there, or set null."
            ) from fault
        try:
            self.count = self._checked_slots()
        except OutfoldError:
            self.client.close()
            raise
        # Dask's memory manager deletes spare copies between tasks, so the data would travel again and again.
        self._was_managed = self.client.amm.running()
        self.client.amm.stop()
        self._parcels: WeakKeyDictionary[Dataset, distributed.Future] = WeakKeyDictionary()
        self._sending = threading.Lock()

    def submit(self, dataset: Dataset, fit: Fit) -> Future[FoldResult]:
        done: Future[FoldResult] = Future()
        try:
            task = self.client.submit(fit_parcel, self._parcel(dataset), fit, self.threads, self.device, pure=False)
        except (OSError, CancelledError) as fault:
            raise self._lost(fault) from fault
        task.add_done_callback(partial(self._collect, done))
        return done

    def close(self) -> None:
        if self._was_managed and self.client.status == "running":
            self.client.amm.start()
        self.client.close()

    def _checked_slots(self) -> int:
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        if not workers:
            raise ClusterError(f"{self.place}, which has no workers; start some with `dask worker`.")
        names = {address: _named(about["name"], address) for address, about in workers.items()}
        for address, theirs in self.client.run(software, workers=list(names), on_error="return").items():
            _require_same(software(), theirs, names[address])
        try:
            # The scheduler unpacks each task, and so imports outfold too.
            self.client.run_on_scheduler(digest)
        except ImportError as fault:
            raise ClusterError(f"{self.place}, whose scheduler lacks outfold ({fault}); install it there.") from fault
        if self.device == "cuda":
            for address, gpus in self.client.run(gpu_count, workers=list(names)).items():
                require_gpu(gpus, names[address])
        return sum(about["nthreads"] for about in workers.values())

    def _parcel(self, dataset: Dataset) -> distributed.Future:
        with self._sending:
            if dataset not in self._parcels:
                parcel = Parcel(dataset=dataset, user_code=user_sources(), software=software())
                [self._parcels[dataset]] = self.client.scatter([parcel], broadcast=True, hash=False)
            return self._parcels[dataset]

    def _collect(self, done: Future[FoldResult], task: distributed.Future) -> None:
        try:
            done.set_result(task.result())
        except (distributed.KilledWorker, CancelledError, OSError) as fault:
            done.set_exception(self._lost(fault))
        except Exception as fault:  # noqa: BLE001 - handed on, to whoever waits for this fit
            done.set_exception(fault)

    def _lost(self, fault: BaseException) -> ClusterError:
        return ClusterError(
            f"{self.place}, which lost its scheduler or its workers ({type(fault).__name__}); see their logs, "
            "and whether they ran out of memory. Finished folds are kept, and the same command goes on from them."
        )


_preparing = threading.Lock()


def fit_parcel(parcel: Parcel, fit: Fit, threads: int, device: str) -> FoldResult:
    """Runs on a worker."""
    worker = distributed.get_worker()
    # Again here, since a worker may have joined after the run began.
    _require_same(parcel.software, software(), _named(worker.name, worker.address))
    with _preparing:
        use_sources(parcel.user_code, Path(worker.local_directory))
        try:
            load_libraries(fit.candidate.family, device)
        except OutfoldError as fault:
            raise ClusterError(f"on {_named(worker.name, worker.address)}: {fault}") from fault
        threadpool_limits(1)
    return fit_fold(parcel.dataset, fit, threads, device)


@cache
def software() -> Software:
    """A build's label, as in 2.11.0+cpu, is left out, so that a laptop can drive workers that have GPUs."""
    versions = library_versions((*LIBRARIES, *CARRIERS))
    own = {"Python": "{}.{}".format(*sys.version_info), "outfold's code": source_digest()}
    return own | {name: version and version.partition("+")[0] for name, version in versions.items()}


def _require_same(ours: Software, theirs: Software | Exception, worker: str) -> None:
    if isinstance(theirs, Exception):
        differences = [f"it cannot run outfold ({type(theirs).__name__}: {theirs})"]
    else:
        differences = [
            f"{name} is {theirs.get(name) or 'missing'} there and {version} here"
            for name, version in ours.items()
            if version and theirs.get(name) != version
        ]
    if differences:
        raise ClusterError(
            f"params.yaml: budget.cluster has {worker}, whose software differs: {', '.join(differences)}; "
            "install the same versions there and restart it."
        )


def _named(name: object, address: str) -> str:
    return f"the worker at {address}" if name == address else f'the worker "{name}" at {address}'
