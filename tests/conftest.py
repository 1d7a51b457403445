import os
import sys
from pathlib import Path

# As the commands set them. The libraries read them as they load, so this comes before any of their imports.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["DVC_NO_ANALYTICS"] = "1"
# Tests that start `outfold` or `dvc` must find this environment's, even if it is not activated.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
