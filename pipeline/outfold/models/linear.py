"""Linear and logistic regression with an L2 penalty, on any loss, over dense numbers and sparse levels and words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from outfold.heads import Head
from outfold.models.family import Family, Params, Run, Shape, Stop, among, between
from outfold.models.sparse import by_contrast, one_hots, paired_one_hots
from outfold.models.views import SAMPLE_ROWS, scaled
from outfold.recipe.fold import FoldData
from outfold.sampling import some_rows

PENALTIES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
# Absolute and quantile losses are rounded off within this share of the target's spread, for the solver's sake.
ROUNDING = 0.03
MOST_BENT_CELLS = 1_000_000


def fit(data: FoldData, params: Params, run: Run) -> Iterator[Stop]:
    penalty = params.pop("penalty", None)
    blocks = design(data, **params)
    # Sparse columns are small, and a strong penalty only silences them.
    path = PENALTIES if len(blocks) == 1 else PENALTIES[3:]
    for at, margin in penalty_path(data, blocks, path if penalty is None else [penalty], run):
        yield Stop(at, data.head.from_margin(data.halves(margin)[1]))


def linear_margin(data: FoldData) -> np.ndarray:
    """A safely penalised fit's margin for every row, for boosters to start from."""
    rows, width = data.fit_rows, len(data.columns)
    dense = _dense(data, bends=3 * (20 * width < rows < MOST_BENT_CELLS / width), supervised=True)
    margin = next(penalty_path(data, [dense], [30.0], Run()))[1]
    fitted = margin[some_rows(rows, SAMPLE_ROWS)]
    # Trees cannot undo a wild row, nor what many columns have learned by heart, so both are drawn in.
    centre, trust = fitted.mean(axis=0), rows / (rows + 3 * dense.shape[1])
    return centre + trust * (margin.clip(*np.quantile(fitted, [0.002, 0.998], axis=0)) - centre)


def design(
    data: FoldData,
    *,
    bends: int = 0,
    levels: bool = False,
    pairs: bool = False,
    level_scale: float = 1.0,
    dense_scale: float = 0.2,
    telling_words: bool = False,
) -> list[Any]:
    """Blocks of columns. `bends` makes each number a broken line; `levels` puts one-hots in place of target means.

    The two are never given together, because a level's weight would undo the cross-fitting of its target mean.
    """
    from scipy.sparse import hstack

    dense, sparse = _dense(data, bends, supervised=not levels), []
    if levels:
        sparse.append(data.view(one_hots) * np.float32(level_scale))
    if pairs:
        sparse.append(paired_one_hots(data) * np.float32(level_scale / 2))
    if data.table.text is not None:
        words = data.table.text[data.rows] * np.float32(2)
        sparse.append(by_contrast(words, data) if telling_words else words)
    if not sparse:
        return [dense]
    # Under the weak penalty that suits sparse columns, dense ones at full size would overfit.
    return [dense * np.float32(dense_scale), hstack(sparse, format="csr")]


def _dense(data: FoldData, bends: int, *, supervised: bool) -> np.ndarray:
    view = data.view(scaled)
    kept = np.array([supervised or not data.columns[position].supervised for position in view.source])
    parts = [view.x if supervised else view.x[:, kept]]
    if not bends:
        return parts[0]
    numbers = view.x[:, kept & view.continuous]
    sample = numbers[some_rows(data.fit_rows, SAMPLE_ROWS)]
    for knots in np.quantile(sample, np.arange(1, bends + 1) / (bends + 1), axis=0).astype(np.float32):
        above = knots > sample.min(axis=0)
        bend = np.abs(numbers[:, above] - knots[above]) / 3
        parts.append(bend - bend[: data.fit_rows].mean(axis=0))
    return np.hstack(parts)


def penalty_path(
    data: FoldData, blocks: list[Any], penalties: Sequence[float], run: Run
) -> Iterator[tuple[float, np.ndarray]]:
    """The inverse of each penalty, and the margins of all rows; each solution starts the next."""
    from scipy.optimize import minimize

    head, outputs = data.head, data.head.outputs
    start = head.to_margin(head.constant(data.weights)).astype(np.float32)
    spread = np.float32(1 if head.is_classification else head.y.std() + 1e-30)
    target = head.indicators() if head.is_classification else ((head.y[:, None] - start) / spread).astype(np.float32)
    offset = start if head.is_classification else np.float32(0)
    weights = np.ones((data.fit_rows, 1), np.float32) if data.weights is None else data.weights[:, None].astype("f")
    fit_blocks = [data.halves(block)[0] for block in blocks]
    edges = np.cumsum([1, *(block.shape[1] for block in blocks)])
    curvature = 0.15 if head.is_classification else 1.0
    # Row 0 of the coefficients is the intercept.
    mass = np.concatenate([[data.fit_rows], *(_squares(block) for block in fit_blocks)])[:, None] * curvature
    penalised = (np.arange(edges[-1]) > 0)[:, None]

    def margins(matrices: list[Any], coefficients: np.ndarray) -> np.ndarray:
        parts = np.split(coefficients.astype(np.float32), edges[:-1])
        return sum((matrix @ part for matrix, part in zip(matrices, parts[1:], strict=True)), parts[0] + offset)

    def objective(flat: np.ndarray, penalty: float, unit: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(-1, outputs) * unit
        losses, slopes = _losses_and_slopes(head, target, margins(fit_blocks, coefficients))
        slopes *= weights
        pull = penalty * penalised * coefficients
        gradient = np.vstack([slopes.sum(axis=0), *(block.T @ slopes for block in fit_blocks)]) + pull
        value = np.sum(losses * weights[:, 0], dtype=np.float64) + np.sum(pull * coefficients) / 2
        return float(value), (gradient * unit).ravel()

    def check_clock(intermediate_result: Any) -> None:
        if run.seconds_left() < 0:
            raise StopIteration

    coefficients = np.zeros((edges[-1], outputs))
    for penalty in penalties:
        # Solving in units of each coefficient's own curvature takes several times fewer steps.
        unit = 1 / np.sqrt(mass + penalty)
        solved = minimize(
            objective,
            (coefficients / unit).ravel(),
            args=(penalty, unit),
            jac=True,
            method="L-BFGS-B",
            callback=check_clock,
            options={"maxiter": 60, "ftol": 1e-5, "maxcor": 10 if coefficients.size < 5_000 else 4},
        )
        coefficients = solved.x.reshape(-1, outputs) * unit
        margin = margins(blocks, coefficients)
        yield 1 / penalty, margin if head.is_classification else margin * spread + start


def _squares(block: Any) -> np.ndarray:
    if isinstance(block, np.ndarray):
        return np.einsum("ij,ij->j", block, block)
    return np.bincount(block.indices, block.data**2, minlength=block.shape[1])


def _losses_and_slopes(head: Head, target: np.ndarray, margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if head.is_classification:
        shares = head.from_margin(margin)
        return head.row_losses(shares), shares - target
    error = margin - target
    if head.objective == "l2":
        return error[:, 0] ** 2 / 2, error
    size, lean = np.sqrt(error**2 + ROUNDING**2), 1 - 2 * head.quantile
    return (size + lean * error)[:, 0] / 2, (error / size + lean) / 2


def starts(shape: Shape) -> list[Params]:
    bent: Params = {"bends": 3} if shape.rows * shape.columns < 2e7 else {}
    levelled = bent | {"levels": True}
    if shape.has_text:
        return [bent, {"telling_words": True, "dense_scale": 0.1}, levelled]
    paired = [levelled | {"pairs": True}] if shape.few_levels > 1 and shape.rows <= 300_000 else []
    if shape.rows < 3_000:
        return [{}, *paired, levelled]
    return [*paired, levelled, bent, {}] if shape.keys else [*paired, bent, {}]


FAMILY = Family(
    fit=fit,
    starts=starts,
    space={"bends": between(0, 8), "levels": among(False, True), "level_scale": between(0.1, 3.0, log=True)},
    modules=("scipy.optimize", "scipy.sparse"),
    patience=1,
    random=False,
    reads_words=True,
)
