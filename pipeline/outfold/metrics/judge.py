"""From raw predictions to the answers that would be submitted, and their cross-validated score."""

from collections.abc import Callable
from functools import cache, partial
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from outfold.config.submission import SubmissionConfig
from outfold.errors import OutfoldError
from outfold.metrics.arrays import normalised
from outfold.metrics.metric import Metric, each_target
from outfold.metrics.parts import cross_fitting_parts
from outfold.metrics.rankings import ranks_candidates
from outfold.metrics.rules import MOST_PROBABLE, Decision, Evidence
from outfold.task import Folds, Predictions, Truth

Postprocess = Callable[[np.ndarray, Literal["train", "test"]], np.ndarray]

RULE_ROWS = 300_000  # a rule has a few parameters, which more rows would not improve


class Judge:
    """Applies a metric's decision rule so that no row's answer depends on its own target.

    `rows` are the positions of the rows that the folds validate, and `parts` gives each row's cross-fitting part.
    """

    def __init__(
        self,
        metric: Metric,
        truth: Truth,
        folds: Folds,
        config: SubmissionConfig,
        postprocess: Postprocess | None = None,
    ) -> None:
        self.metric, self.truth, self.folds, self.config, self.postprocess = metric, truth, folds, config, postprocess
        self.loss = metric.loss_for(truth)
        self.parts = cross_fitting_parts(folds, len(truth.y))
        self.rows = np.flatnonzero(self.parts >= 0)
        self.part_rows = [np.flatnonzero(self.parts == part) for part in range(self.parts.max() + 1)]
        self._rule = metric.rule if config.decision_rule else None
        self._validated = truth.take(self.rows)
        self._scores: WeakKeyDictionary[Predictions, float] = WeakKeyDictionary()
        self._seen = cache(self._seen_outside)
        self._sample = cache(self._sample_outside)

    def decide(self, predictions: Predictions) -> Predictions:
        """The decision rule alone: cross-fitted for `oof`, and fitted on all validated rows for `test`."""
        test = self._apply(self._fit(predictions.oof, None), predictions.test)
        return Predictions(oof=self._cross_fitted(predictions.oof), test=test)

    def answers(self, predictions: Predictions) -> Predictions:
        """The decision rule, then the user's `postprocess`."""
        decided = self.decide(predictions)
        return Predictions(oof=self._finished(decided.oof, "train"), test=self._finished(decided.test, "test"))

    def oof_answers(self, predictions: Predictions) -> np.ndarray:
        """`answers(predictions).oof`, without the work on test. The score is remembered."""
        answers = self._finished(self._cross_fitted(predictions.oof), "train")
        if predictions not in self._scores:
            self._scores[predictions] = self.metric.score(self._validated, answers.take(self.rows, axis=0))
        return answers

    def score(self, predictions: Predictions) -> float:
        if predictions not in self._scores:
            self.oof_answers(predictions)
        return self._scores[predictions]

    def rule(self, predictions: Predictions) -> str:
        """What was fitted for test, in a line."""
        texts = [decision.text for decision in self._fit(predictions.oof, None)]
        if len(set(texts)) > 1:
            return "; ".join(f"{name}: {text}" for name, text in zip(self.truth.task.targets, texts, strict=True))
        return texts[0]

    def _cross_fitted(self, oof: np.ndarray) -> np.ndarray:
        if self._rule is None:
            answers = self._apply(self._fit(oof, None), oof)
            answers[self.parts < 0] = np.nan
            return answers
        answers = np.full((len(oof), oof.shape[1] if self.metric.expects.answer != "labels" else self._width), np.nan)
        for part, rows in enumerate(self.part_rows):
            answers[rows] = self._apply(self._fit(oof, part), oof.take(rows, axis=0))
        return answers

    @property
    def _width(self) -> int:
        return len(self.truth.task.targets)

    def _fit(self, oof: np.ndarray, held_out: int | None) -> list[Decision]:
        """A decision for each target."""
        if self._rule is None:
            return [plain_decision(self.metric, self.truth)] * self._width
        rows, truth = self._sample(held_out)
        predictions = oof.take(rows, axis=0)
        evidence = partial(Evidence, loss=self.loss, config=self.config, forward=self.folds.forward)
        return [
            self._rule(evidence(truth=one, predictions=predictions[:, columns], seen=partial(self._seen, held_out, at)))
            for at, (one, columns) in enumerate(each_target(truth))
        ]

    def _apply(self, decisions: list[Decision], predictions: np.ndarray) -> np.ndarray:
        pairs = zip(decisions, each_target(self.truth), strict=True)
        return np.hstack([decision.apply(predictions[:, columns]) for decision, (_, columns) in pairs], dtype=float)

    def _sample_outside(self, held_out: int | None) -> tuple[np.ndarray, Truth]:
        rows = self.rows if held_out is None else self.rows[self.parts[self.rows] != held_out]
        rows = np.random.default_rng(0).choice(rows, min(len(rows), RULE_ROWS), replace=False)
        return rows, self.truth.take(rows)

    def _seen_outside(self, held_out: int | None, target: int) -> tuple[np.ndarray, np.ndarray]:
        y = self.truth.y[:, target]
        return np.unique(y if held_out is None else y[self.parts != held_out], return_counts=True)

    def _finished(self, answers: np.ndarray, part: Literal["train", "test"]) -> np.ndarray:
        if self.postprocess is None:
            return answers
        start = f"features/custom.py: postprocess on the {part} rows returned"
        changed = np.array(self.postprocess(answers.copy(), part), dtype=float)
        if changed.ndim == 1:
            changed = changed[:, None]
        if changed.shape != answers.shape:
            raise OutfoldError(f"{start} shape {changed.shape}; return that of its predictions, {answers.shape}.")
        unpredicted = np.isnan(answers[:, 0])
        changed[unpredicted] = np.nan
        given, form = changed[~unpredicted], self.metric.expects.answer
        if not np.isfinite(given).all():
            raise OutfoldError(f"{start} missing or infinite values; return a number for each prediction.")
        classes = max(len(self.truth.task.classes), 2)
        holds_codes = form == "labels" or (form == "ranking" and not ranks_candidates(self.truth))
        if holds_codes and len(strays := np.setdiff1d(given, np.arange(classes))):
            raise OutfoldError(f"{start} {strays[0]:g}, which is no class; return codes from 0 to {classes - 1}.")
        return changed


def plain_decision(metric: Metric, truth: Truth) -> Decision:
    """The metric's form of answer, with nothing fitted."""
    form, kind = metric.expects.answer, truth.task.kind
    if form == "ranking" and not ranks_candidates(truth):

        def best_first(shares: np.ndarray) -> np.ndarray:
            shares = np.hstack([1 - shares, shares]) if kind == "binary" else shares
            return np.argsort(-shares, axis=1, kind="stable")[:, : metric.expects.top]

        return Decision(f"the {metric.expects.top} most probable classes", best_first)
    if form == "labels" and kind == "multiclass":
        return MOST_PROBABLE
    if form == "labels":
        highest = max(len(truth.task.classes) - 1, 1)
        text = "the nearest rating" if kind == "ordinal" else "positive above 0.5"
        return Decision(text, lambda codes: np.rint(codes.clip(0, highest)))
    if form == "probabilities":
        return Decision("probabilities as predicted", normalised)
    floor = 0 if metric.loss.scale == "log1p" else -np.inf
    return Decision("values as predicted", lambda values: np.maximum(values, floor))
