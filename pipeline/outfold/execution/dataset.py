"""All that fits need, held once in each process."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outfold.execution.candidate import REFIT, Fit
from outfold.heads import Heads
from outfold.models import find_family
from outfold.recipe.fold import FoldData, cut_fold
from outfold.recipe.table import FeatureTable
from outfold.recipe.word_scores import with_word_scores
from outfold.series import Series
from outfold.task import Folds, Split

# Folds are kept, with their scaled and binned views, for the next model, while their plain matrices fit in this.
KEPT_BYTES = 250_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    tables: Mapping[str, FeatureTable]
    keys: Mapping[str, str]  # for each table, a digest of all that decides a fit on it, the candidate aside
    heads: Heads
    weights: np.ndarray | None
    folds: Folds
    seed: int
    target_transform: str | None = None
    series: Series | None = None
    _kept: OrderedDict[tuple[str, int, int], _Slot] = field(default_factory=OrderedDict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def train_rows(self) -> int:
        return len(self.heads.each[0].y)

    @property
    def test_rows(self) -> int:
        return len(next(iter(self.tables.values())).values) - self.train_rows

    def refits(self, asked: bool) -> bool:
        """A forecast is always fitted once more, on all rows."""
        return asked or self.folds.forward

    def fits_a_model(self, refit: bool = False) -> int:
        return len(self.heads.each) * (len(self.folds.splits) + self.refits(refit))

    def split(self, fold: int) -> Split:
        if fold == REFIT:
            return Split(fit=np.arange(self.train_rows), valid=np.arange(0))
        return self.folds.splits[fold]

    def predicts_test(self, fold: int) -> bool:
        """Models of the past say nothing of a test set in the future: only their refit does."""
        return fold == REFIT or not self.folds.forward

    def fold_data(self, fit: Fit) -> FoldData:
        """The rows ahead are the fold's validation rows, then the test rows."""
        with self._lock:
            slot = self._kept.setdefault((fit.candidate.features, fit.head, fit.fold), _Slot())
        with slot.lock:
            data = slot.data = slot.data or self._cut(fit)
        with self._lock:
            # Folds are visited in a cycle, so dropping the newest keeps more of them in use than dropping the oldest.
            while sum(kept.data.x.nbytes for kept in self._kept.values() if kept.data) > KEPT_BYTES:
                self._kept.popitem()
        # The probe goes without, as it did in the search, whose tables have no words.
        if data.table.text is None or fit.candidate.explain or find_family(fit.candidate.family).reads_words:
            return data
        return data.view(self._with_word_scores)

    def _with_word_scores(self, data: FoldData) -> FoldData:
        return with_word_scores(data, self.folds.units, self.seed)

    def _cut(self, fit: Fit) -> FoldData:
        split = self.split(fit.fold)
        test = self.train_rows + np.arange(self.test_rows if self.predicts_test(fit.fold) else 0)
        return cut_fold(
            self.tables[fit.candidate.features],
            self.heads.each[fit.head],
            fit=split.fit,
            ahead=np.concatenate([split.valid, test]),
            weights=self.weights,
            units=self.folds.units,
            seed=self.seed,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _kept=OrderedDict(), _lock=threading.Lock())


@dataclass
class _Slot:
    """Lets one fit cut a fold while others wait for it, without holding up other folds."""

    data: FoldData | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
