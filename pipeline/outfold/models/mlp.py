"""A tabular MLP: periodic and piecewise-linear embeddings of numbers, embeddings of categories, weight averaging.

Several networks train side by side as one batch of matrices, which on a CPU costs little more than one.
"""

import math
import time
from collections.abc import Iterator

import numpy as np

from outfold.models.family import Family, Params, Run, Shape, Stop, between
from outfold.models.views import scaled
from outfold.recipe.fold import FoldData
from outfold.recipe.table import MOST_ONE_HOT_LEVELS

# The shares of the schedule at which the fit could end.
STOPS = (0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
LEAST_ROWS_A_LEVEL = 30
WIDE = 60
MUCH_STRUCTURE = 42


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    from outfold.models.network import Trainer

    epochs, view = params.pop("epochs", 30), data.view(scaled)
    embedded = {
        position: column.levels
        for position, column in enumerate(data.columns)
        if MOST_ONE_HOT_LEVELS < column.levels < data.fit_rows / LEAST_ROWS_A_LEVEL
    }
    codes = data.x[:, list(embedded)].astype(np.int64) + np.cumsum([0, *embedded.values()])[:-1]
    trainer = Trainer(data, view, codes, sum(embedded.values()), run, **params)
    steps = math.ceil(epochs * data.fit_rows / trainer.batch)
    # Each stop predicts the rows ahead, at a third of the cost a row of training; large tables offer fewer.
    stops = STOPS if run.fine or data.ahead_rows < 5_000 else STOPS[1::2]
    started, allowed, progress, step = time.monotonic(), run.seconds_left(), 0.0, 0
    for stop in stops:
        while progress < stop:
            trainer.step(progress)
            step += 1
            # Under a deadline the schedule runs on the clock, so that the rate has decayed when time is up.
            progress = max(step / steps, (time.monotonic() - started) / max(allowed * 0.96, 1e-3))
        if stop == 1 or progress < 1:
            yield Stop(stop, trainer.predict())


def starts(shape: Shape) -> list[Params]:
    small = shape.rows < 3_000
    structure = shape.reach * math.log2(shape.leaves)  # how much the probe found to learn
    first: Params = {
        "width": 64 if small else 128 if shape.outputs < 4 and shape.leaves < 32 else 256,
        "members": 4 if small else 2 if shape.rows < 20_000 else 1,
        "batch": 64 if small else 256 if shape.rows < 50_000 else 512,
        "epochs": int(np.clip(12 * (structure / 10) ** 0.5, 10, 60) * (2 if small else 1)),
    }
    if shape.columns > WIDE and shape.rows > 10_000:
        # Embedding so many numbers would take most of the time, and make the network more like the trees.
        plain = first | {"waves": 0, "width": 384, "members": 2, "dropout": 0.2, "learning_rate": 6e-3}
        return [plain | {"weight_decay": 1e-3}, first, plain | {"width": 192, "dropout": 0.05}]
    plain = first | {"waves": 0, "dropout": 0.25}
    if shape.columns > WIDE:
        return [first, plain, first | {"frequency": 3.0, "layers": 3}]
    ramped = first | {"ramps": 8, "waves": 2, "frequency": 5.0}
    # With much to learn, the danger is to stop short rather than to overfit.
    eager = ramped | {"ramps": 12, "waves": 0, "dropout": 0.05, "learning_rate": 8e-3}
    eager["members"] = max(1, first["members"] // 2)
    return [eager, ramped, first] if structure > MUCH_STRUCTURE and shape.rows < 50_000 else [ramped, first, plain]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={
        "learning_rate": between(5e-4, 2e-2, log=True),
        "dropout": between(0.0, 0.4),
        "weight_decay": between(1e-3, 1.0, log=True),
        "frequency": between(0.2, 10.0, log=True),
        "waves": between(0, 6),
        "ramps": between(0, 16),
        "layers": between(1, 4),
        "width": between(32, 384, log=True),
    },
    modules=("outfold.models.network",),
    patience=2,
)
