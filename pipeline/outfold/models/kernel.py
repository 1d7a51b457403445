"""A kernel machine at the cost of a linear model: Nyström features, exact when every row is a landmark."""

from collections.abc import Iterator

import numpy as np

from outfold.models.family import Family, Params, Run, Shape, Stop, among, between
from outfold.models.linear import penalty_path
from outfold.models.views import by_relevance
from outfold.recipe.fold import FoldData

PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    features = _nystroem(data, run.seed, **params)
    for at, margin in penalty_path(data, [features], PENALTIES, run):
        yield Stop(at, data.head.from_margin(data.halves(margin)[1]))


def _nystroem(data: FoldData, seed: int, landmarks: int = 600, width: float = 2.0, shape: str = "matern") -> np.ndarray:
    from sklearn.metrics.pairwise import euclidean_distances

    x = data.view(by_relevance)
    chosen = np.random.default_rng(seed).permutation(data.fit_rows)[:landmarks]
    # In place, since a new matrix of this size costs as much as the arithmetic.
    distance = euclidean_distances(x, x[chosen], squared=True)
    distance *= (1 if shape == "rbf" else 3) / width**2
    if shape == "rbf":
        similarity = np.exp(np.negative(distance, out=distance), out=distance)
    else:
        similarity = np.sqrt(distance, out=distance) + 1
        similarity *= np.exp(np.negative(distance, out=distance), out=distance)
    # On the eigenvectors the features are nearly uncorrelated, so the solver needs few steps.
    sizes, directions = np.linalg.eigh(similarity[chosen])
    kept = sizes > sizes[-1] * 1e-6
    features = similarity @ (directions[:, kept] / np.sqrt(sizes[kept]))
    features -= features[: data.fit_rows].mean(axis=0)
    return features


def starts(shape: Shape) -> list[Params]:
    landmarks = int(np.clip(2e7 // shape.rows, 100, 800))
    return [{"landmarks": landmarks}, {"landmarks": landmarks, "width": 0.8}]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={"width": between(0.3, 10.0, log=True), "shape": among("matern", "rbf")},
    modules=("lightgbm", "scipy.optimize", "sklearn.metrics.pairwise"),
    patience=1,
)
