"""The network behind entity embeddings. Importing this module imports torch."""

import numpy as np
import torch
from torch.nn import functional

from outfold_features.target import Target

HIDDEN = 32
BATCH = 1024
LEARNING_RATE = 0.03
# A Gaussian prior on every vector and weight, in the units of one row's loss. It keeps rare levels near zero.
PRIOR = 0.5

Arrays = list[np.ndarray]


def train(
    codes: Arrays,
    shapes: list[tuple[int, int]],
    target: Target,
    layers: Arrays | None,
    n_updates: int,
    seed: int | None,
) -> tuple[Arrays, Arrays]:
    """Learns a table of vectors for each key, and the layers above them unless they are given. Returns both."""
    # Sums must not depend on the number of cores, and the caller runs folds side by side.
    torch.set_num_threads(1)
    rng = np.random.default_rng(seed)
    tables = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    start = layers or _random_layers(sum(width for _, width in shapes), target.n_classes or 1, rng)
    weights = [torch.tensor(layer, dtype=torch.float32, requires_grad=layers is None) for layer in start]
    learned = tables if layers else tables + weights
    moments = [(torch.zeros_like(tensor), torch.zeros_like(tensor)) for tensor in learned]
    n = len(target.values)
    # Large tables get larger batches, so that every row is met about twice.
    batch = max(BATCH, 2 * n // n_updates)
    for update in range(1, n_updates + 1):
        rows = np.arange(n) if n <= batch else rng.integers(n, size=batch)
        vectors = [functional.embedding(torch.tensor(c[rows]), table) for c, table in zip(codes, tables, strict=True)]
        gradients = torch.autograd.grad(_loss(torch.cat(vectors, dim=1), weights, target.rows(rows)), learned)
        rate = LEARNING_RATE * (1 - (update - 1) / n_updates)
        # Adam, written out because importing torch.optim's machinery takes longer than most fits.
        with torch.no_grad():
            for tensor, gradient, (mean, square) in zip(learned, gradients, moments, strict=True):
                gradient = gradient + PRIOR / n * tensor
                mean.lerp_(gradient, 0.1)
                square.lerp_(gradient**2, 0.01)
                tensor -= rate * mean / (1 - 0.9**update) / ((square / (1 - 0.99**update)).sqrt() + 1e-8)
    return [table.detach().numpy() for table in tables], [weight.detach().numpy() for weight in weights]


def _random_layers(inputs: int, outputs: int, rng: np.random.Generator) -> Arrays:
    def matrix(rows: int, columns: int) -> np.ndarray:
        return rng.normal(scale=rows**-0.5, size=(rows, columns))

    return [matrix(inputs, HIDDEN), rng.normal(scale=0.5, size=HIDDEN), matrix(HIDDEN, outputs), np.zeros(outputs)]


def _loss(vectors: torch.Tensor, weights: list[torch.Tensor], target: Target) -> torch.Tensor:
    first, first_bias, second, second_bias = weights
    output = functional.silu(vectors @ first + first_bias) @ second + second_bias
    if target.n_classes:
        losses = functional.cross_entropy(output, torch.tensor(target.values), reduction="none")
    else:
        losses = (output[:, 0] - torch.tensor(target.values, dtype=torch.float32)) ** 2 / 2
    return (losses if target.weights is None else losses * torch.tensor(target.weights, dtype=torch.float32)).mean()
