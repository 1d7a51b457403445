"""The MLP's network and its training step, in torch. Only the extra `neural` can import this."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional

from outfold.models.family import Run
from outfold.models.views import SAMPLE_ROWS, Scaled
from outfold.recipe.fold import FoldData
from outfold.sampling import some_rows

EMBEDDING_SIZE = 6
ROWS_AT_A_TIME = 2048
MASK_ROWS = 4096
WARM_UP = 0.1
BETAS = (0.9, 0.98)


def fastest_dtype(device: str) -> torch.dtype:
    """bfloat16 where the CPU multiplies in it, which is about five times as fast."""
    able = torch.cpu.get_capabilities() if device == "cpu" else {}
    return torch.bfloat16 if able.get("avx512_bf16") or able.get("amx_bf16") else torch.float32


def _ramps(view: Scaled, fit_rows: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets of lines that each rise from -1/2 to 1/2 across one quantile bin of a number."""
    sample = view.x[some_rows(fit_rows, SAMPLE_ROWS)][:, view.continuous]
    edges = np.quantile(sample, np.linspace(0, 1, count + 1), axis=0)
    widths = np.diff(edges, axis=0)
    slopes = (widths > 0) / np.maximum(widths, 1e-4)
    return slopes, -slopes * (edges[:-1] + widths / 2)


class Trainer:
    """All weights live in one flat tensor, so that a step of AdamW and of the average is a handful of operations.

    Every random draw comes from a generator of its own, because fits share the process.
    """

    def __init__(
        self,
        data: FoldData,
        view: Scaled,
        codes: np.ndarray,
        levels: int,
        run: Run,
        *,
        width: int = 128,
        layers: int = 2,
        members: int = 1,
        batch: int = 256,
        waves: int = 3,
        ramps: int = 0,
        frequency: float = 1.0,
        dropout: float = 0.15,
        learning_rate: float = 4e-3,
        weight_decay: float = 0.05,
    ) -> None:
        torch.set_num_threads(run.threads)
        self.data, self.members, self.batch = data, members, min(batch, data.fit_rows)
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.device, self.dtype = run.device, fastest_dtype(run.device)
        self.random = np.random.default_rng(run.seed)
        self.numbers, self.flags = (self._tensor(view.x[:, part]) for part in (view.continuous, ~view.continuous))
        self.codes = torch.from_numpy(codes).to(self.device)
        head = data.head
        self.start = head.to_margin(head.constant(data.weights))
        self.spread = 1.0 if head.is_classification else float(head.y.std()) + 1e-30
        self.y = self._tensor(head.y if head.is_classification else (head.y - self.start[0, 0]) / self.spread)
        self.row_weights = None if data.weights is None else self._tensor(data.weights)

        self.ramp_slopes, self.ramp_offsets = map(self._tensor, _ramps(view, data.fit_rows, ramps))

        count = self.numbers.shape[1]
        sizes = [count * (1 + waves + ramps) + self.flags.shape[1] + codes.shape[1] * EMBEDDING_SIZE, *[width] * layers]
        normal = self.random.standard_normal
        first = [
            np.ones((members, 1, count)),
            normal((members, 1, waves, count)) * frequency,
            self.random.uniform(-math.pi, math.pi, (members, 1, waves, count)),
            np.full((members, 1, waves, count), 0.3),
            normal((levels, EMBEDDING_SIZE)) * 0.02,
        ]
        for before, after in pairwise(sizes):
            first += [normal((members, before, after)) / math.sqrt(before), np.zeros((members, 1, after))]
        bias = self.start if head.is_classification else 0
        first += [normal((members, width, head.outputs)) / width, np.zeros((members, 1, head.outputs)) + bias]
        self.shapes = [part.shape for part in first]
        self.weights = self._tensor(np.concatenate([part.ravel() for part in first]))
        self.live = [part.requires_grad_() for part in self._parts(self.weights)]
        self.average, self.mean, self.square = self.weights.clone(), *(torch.zeros_like(self.weights) for _ in "ab")
        # Drawing a mask for each batch would cost as much as the matrices; a window of one large mask is free.
        kept = self.random.random((MASK_ROWS + members * self.batch, width)) >= dropout
        self.masks = self._tensor(kept / (1 - dropout)).to(self.dtype)
        self.steps, self.order = 0, torch.empty((members, 0), dtype=torch.int64)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(values, np.float32)).to(self.device)

    def _parts(self, flat: torch.Tensor) -> list[torch.Tensor]:
        pieces = flat.split([math.prod(shape) for shape in self.shapes])
        return [piece.view(shape).detach() for piece, shape in zip(pieces, self.shapes, strict=True)]

    def _margins(self, parts: list[torch.Tensor], rows: torch.Tensor, *, training: bool) -> torch.Tensor:
        """(members, rows, outputs), for (members, rows) positions."""
        scale, frequencies, phases, heights, embeddings, *dense = parts
        numbers = functional.embedding(rows, self.numbers) if self.numbers.shape[1] else self.numbers[rows]
        inputs = [numbers * scale]
        if frequencies.numel():
            inputs.append((torch.addcmul(phases, numbers.unsqueeze(2), frequencies).sin() * heights).flatten(2))
        if self.ramp_slopes.numel():
            lines = torch.addcmul(self.ramp_offsets, numbers.unsqueeze(2), self.ramp_slopes)
            inputs.append(lines.clamp_(-0.5, 0.5).flatten(2))
        if self.flags.shape[1]:
            inputs.append(functional.embedding(rows, self.flags))
        if embeddings.numel():
            inputs.append(functional.embedding(self.codes[rows], embeddings).flatten(2))
        hidden = torch.cat([part.to(self.dtype) for part in inputs], dim=2)
        for weight, bias in zip(dense[:-2:2], dense[1:-2:2], strict=True):
            hidden = functional.silu(torch.baddbmm(bias.to(self.dtype), hidden, weight.to(self.dtype)))
            if training:
                start = int(self.random.integers(MASK_ROWS))
                hidden = hidden * self.masks[start : start + rows.numel()].view(hidden.shape)
        return torch.baddbmm(dense[-1], hidden.float(), dense[-2])

    def _losses(self, margins: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        head = self.data.head
        if head.objective == "multiclass":
            return functional.cross_entropy(margins.transpose(1, 2), y.long(), reduction="none")
        if head.objective == "binary":
            return functional.binary_cross_entropy_with_logits(margins[..., 0], y, reduction="none")
        error = y - margins[..., 0]
        return error**2 if head.objective == "l2" else error.abs() + (2 * head.quantile - 1) * error

    def step(self, progress: float) -> None:
        if self.order.shape[1] < self.batch:
            orders = [self.random.permutation(self.data.fit_rows) for _ in range(self.members)]
            self.order = torch.from_numpy(np.array(orders)).to(self.device)
        rows, self.order = self.order[:, : self.batch].contiguous(), self.order[:, self.batch :]
        losses = self._losses(self._margins(self.live, rows, training=True), self.y[rows])
        loss = (losses if self.row_weights is None else losses * self.row_weights[rows]).mean()
        slopes = torch.autograd.grad(loss, self.live, materialize_grads=True)
        slope = torch.cat([part.reshape(-1) for part in slopes])
        self.steps += 1
        rate = self.learning_rate * min(0.1 + progress / WARM_UP, max(1 - progress, 0) / (1 - WARM_UP) + 0.02, 1)
        self.mean.lerp_(slope, 1 - BETAS[0])
        self.square.mul_(BETAS[1]).addcmul_(slope, slope, value=1 - BETAS[1])
        unbiased = math.sqrt(1 - BETAS[1] ** self.steps) / (1 - BETAS[0] ** self.steps)
        self.weights.mul_(1 - rate * self.weight_decay)
        self.weights.addcdiv_(self.mean, self.square.sqrt().add_(1e-9), value=-rate * unbiased)
        if self.steps % 4 == 1:
            self.average.lerp_(self.weights, min(1, 40 / self.steps))

    @torch.no_grad()
    def predict(self) -> np.ndarray:
        """The members' mean for the rows ahead, from the averaged weights."""
        data, parts = self.data, self._parts(self.average)
        ahead = torch.arange(data.fit_rows, len(data.x), device=self.device).split(ROWS_AT_A_TIME)
        each = [self._margins(parts, rows.expand(self.members, -1), training=False) for rows in ahead]
        margins = torch.cat(each, dim=1).cpu().numpy()
        if data.head.is_classification:
            return np.mean([data.head.from_margin(margin) for margin in margins], axis=0)
        return margins.mean(axis=0) * self.spread + self.start
