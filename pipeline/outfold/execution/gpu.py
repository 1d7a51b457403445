"""Whether `budget.device: cuda` can be met. The libraries would fall back to the CPU unseen, or fail in mid-run."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

from outfold.errors import OutfoldError

DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
# For each family that uses the GPU: its package, and whether the installed build of that can.
BUILDS: dict[str, tuple[str, Callable[[], object]]] = {
    "xgboost": ("xgboost", lambda: import_module("xgboost").build_info()["USE_CUDA"]),
    "catboost": ("catboost", lambda: import_module("catboost.utils").get_gpu_device_count()),
    "mlp": ("torch", lambda: import_module("torch").cuda.is_available()),
}


@cache
def gpu_count() -> int:
    """Asked of NVIDIA's driver, which follows CUDA_VISIBLE_DEVICES, so that no large library need be loaded."""
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        return 0
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


def require_gpu(gpus: int, place: str) -> None:
    if not gpus:
        raise OutfoldError(
            f'params.yaml: budget.device is "cuda", but {place} has no NVIDIA GPU with a driver; set it to cpu.'
        )


@cache
def require_cuda_build(family: str) -> None:
    if family in BUILDS:
        package, is_able = BUILDS[family]
        if not is_able():
            raise OutfoldError(
                f'params.yaml: budget.device is "cuda", but the installed {package} cannot use the GPU; '
                f"install its CUDA build, or set `use: false` on the {family} models."
            )
