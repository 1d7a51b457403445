"""How a command's process starts and ends."""

import gc
import logging
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from outfold.errors import OutfoldError, inert

INTERRUPTED = 130


def run_to_exit(command: Callable[[], object]) -> NoReturn:
    """Faults that the user can mend become one message."""
    # Read by the libraries as they load: idle threads must not spin, and BLAS must not start a pool of its own.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Fits in threads race for the list of warning filters, which scikit-learn's forests then complain of.
    logging.captureWarnings(True)
    complaints = logging.getLogger("py.warnings")
    complaints.addHandler(logging.StreamHandler())
    complaints.addFilter(lambda record: "sklearn.utils.parallel.delayed" not in record.getMessage())
    # Importing the libraries makes a million objects, which the collector would walk again and again.
    gc.set_threshold(200_000)
    try:
        command()
        code = 0
    except SystemExit as ending:
        code = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
    except KeyboardInterrupt:
        code = INTERRUPTED
    except OutfoldError as fault:
        code = _say(f"Error: {fault}", 1)
    except MemoryError:
        code = _say("Error: out of memory; lower budget.workers, or leave columns out with data.drop.", 1)
    except OSError as fault:
        code = _say(f"Error: {fault}. Earlier results are unchanged; check the disk's space and permissions.", 1)
    if code == INTERRUPTED:  # typer turns Ctrl-C into this exit code itself
        _say("Stopped. Finished folds are kept, and the same command goes on from them.", code)
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would wait for fits that are still inside a library, and spend half a second unloading.
    os._exit(code)


def _say(message: str, code: int) -> int:
    print(inert(message), file=sys.stderr)
    return code
