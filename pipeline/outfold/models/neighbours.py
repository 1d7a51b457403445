"""k nearest neighbours. One search serves every k, and each k is a stop."""

from collections.abc import Iterator

from outfold.models.family import Family, Params, Run, Stop, between
from outfold.models.views import by_relevance
from outfold.recipe.fold import FoldData

COUNTS = (128, 64, 32, 16, 8, 4)


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    from sklearn.neighbors import NearestNeighbors

    fixed, power = params.pop("n_neighbors", None), params.pop("power", 2.0)
    counts = [min(count, data.fit_rows) for count in ([fixed] if fixed else COUNTS)]
    fit_x, ahead_x = data.halves(data.view(by_relevance))
    distance, nearest = NearestNeighbors(n_neighbors=counts[0], **params).fit(fit_x).kneighbors(ahead_x)
    votes = ((distance[:, :1] + 0.1) / (distance + 0.1)) ** power
    votes *= 1 if data.weights is None else data.weights[nearest]
    targets, prior = data.head.indicators(), data.head.constant(data.weights)
    for count in counts:
        total = sum(votes[:, [k]] * targets[nearest[:, k]] for k in range(count))
        yield Stop(1 / count, (total + 0.1 * prior) / (votes[:, :count].sum(axis=1, keepdims=True) + 0.1))


FAMILY = Family(fit=fit, space={"power": between(0.0, 8.0)}, modules=("lightgbm", "sklearn.neighbors"), random=False)
