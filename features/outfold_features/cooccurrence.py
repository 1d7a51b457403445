"""Embeddings of categories that need no target: levels are close if they appear beside the same other levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import PositiveInt

from outfold_features.codes import Names, factorize
from outfold_features.frames import components
from outfold_features.keyed import HasKeys, Lookup
from outfold_features.text import leading_directions


@dataclass(eq=False)
class Cooccurrence(HasKeys, Lookup):
    """For each key, the truncated SVD of its levels' TF-IDF counts with the levels of the other columns."""

    n_components: PositiveInt = 4
    random_state: int | None = 0

    def _table(self, frame: pl.DataFrame, key: Names, codes: np.ndarray, n: int) -> Sequence[pl.Series]:
        from scipy import sparse
        from sklearn.feature_extraction.text import TfidfTransformer

        others = [factorize(column) for column in frame if column.name not in key]
        if not others:
            raise ValueError(f"Cooccurrence got only the {len(key)} feature(s) {list(key)}; select another column too.")
        ones = np.ones(len(codes))
        blocks = [sparse.csr_array((ones, (codes, other)), shape=(n, len(levels))) for other, levels in others]
        weights = TfidfTransformer(sublinear_tf=True).fit_transform(sparse.hstack(blocks, format="csr"))
        vectors = weights @ leading_directions(weights, self.n_components, self.random_state)
        return components("cooccurrence", list(key), np.vstack([vectors, np.full(vectors.shape[1], np.nan)]))
