"""Support vector machines: exact on small tables, and by the kernel family's approximation on large ones."""

from collections.abc import Iterator

import numpy as np

from outfold.models import kernel
from outfold.models.estimators import fitted, predict
from outfold.models.family import Family, Params, Run, Stop, between
from outfold.models.views import by_relevance
from outfold.recipe.fold import FoldData

MOST_EXACT_ROWS = 8_000
COSTS = (0.3, 1.0, 3.0, 10.0, 30.0)


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    from sklearn.svm import SVC, SVR

    gamma, strategy = params.pop("gamma", 0.25), params.pop("multiclass", None)
    if data.fit_rows > MOST_EXACT_ROWS:
        yield from kernel.fit(data, {"shape": "rbf", "width": gamma**-0.5}, run)
        return
    head, (fit_x, ahead_x) = data.head, data.halves(data.view(by_relevance))
    spread = float(np.std(head.y)) + 1e-30
    for cost in [params.pop("C")] if "C" in params else COSTS:
        if head.is_classification:
            machine = SVC(C=cost, gamma=gamma, **params)
        else:
            machine = SVR(**{"C": cost * spread, "gamma": gamma, "epsilon": 0.1 * spread, "tol": spread / 200} | params)
        yield Stop(cost, predict(fitted(machine, fit_x, data, run, strategy), ahead_x, data))


FAMILY = Family(
    fit=fit,
    starts=lambda _: [{}, {"gamma": 0.07}],
    space={"gamma": between(0.01, 3.0, log=True)},
    modules=(*kernel.FAMILY.modules, "sklearn.svm", "sklearn.multiclass"),
    patience=1,
    random=False,
)
