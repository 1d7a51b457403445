"""Free text as a few dense columns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import PositiveInt

from outfold_features.base import Columns, Step
from outfold_features.frames import components
from outfold_features.strings import distinct_texts


def leading_directions(matrix: Any, n_components: int, random_state: int | None) -> np.ndarray:
    """The first right singular vectors of a sparse matrix, as columns; fewer if the matrix has fewer."""
    from sklearn.utils.extmath import randomized_svd

    _, strengths, directions = randomized_svd(
        matrix, min(n_components, *matrix.shape), n_iter=4, random_state=random_state
    )
    return directions[strengths > 1e-5 * strengths[0]].T


@dataclass(eq=False)
class TfidfSvd(Step):
    """TF-IDF of words and word pairs, or of 2 to 4 characters, reduced by truncated SVD."""

    n_components: PositiveInt = 32
    analyzer: Literal["word", "char"] = "word"
    max_features: PositiveInt = 50_000
    random_state: int | None = 0

    def _fit(self, frame: pl.DataFrame) -> None:
        self._fit_transform(frame)

    def _fit_transform(self, frame: pl.DataFrame) -> Columns:
        from sklearn.feature_extraction.text import TfidfVectorizer

        grams = {"ngram_range": (1, 2)} if self.analyzer == "word" else {"analyzer": "char_wb", "ngram_range": (2, 4)}
        self.models_, made = {}, []
        for column in frame:
            codes, texts = distinct_texts(column)
            if not texts.str.contains(r"[\p{L}\p{N}]").any():
                continue
            vectorizer = TfidfVectorizer(
                token_pattern=r"\w+" if self.analyzer == "word" else None,
                sublinear_tf=True,
                max_features=self.max_features,
                dtype=np.float32,
                **grams,
            )
            weights = vectorizer.fit_transform(texts.fill_null("").to_list())
            directions = leading_directions(weights, self.n_components, self.random_state)
            self.models_[column.name] = vectorizer, directions
            made += components(f"{self.analyzer}_svd", [column.name], (weights @ directions)[codes])
        return made

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for name, (vectorizer, directions) in self.models_.items():
            codes, texts = distinct_texts(frame[name])
            weights = vectorizer.transform(texts.fill_null("").to_list())
            yield from components(f"{self.analyzer}_svd", [name], (weights @ directions)[codes])


@dataclass(eq=False)
class SentenceEmbedding(Step):
    """Embeddings from the sentence-transformers `model`, a name or a folder, reduced by PCA to `n_components`."""

    model: str = ""
    n_components: PositiveInt | None = 32

    def check_options(self) -> None:
        super().check_options()
        if not self.model:
            raise ValueError(
                "SentenceEmbedding: no model is downloaded unasked; "
                'name one, such as model="sentence-transformers/all-MiniLM-L6-v2".'
            )

    def _fit(self, frame: pl.DataFrame) -> None:
        self._fit_transform(frame)

    def _fit_transform(self, frame: pl.DataFrame) -> Columns:
        from sklearn.decomposition import PCA

        self.model_, self.reducers_, made = self._load(), {}, []
        for column in frame:
            codes, vectors = self._embed(column)
            if self.n_components is not None and len(vectors) > 1:
                size = min(self.n_components, len(vectors) - 1, vectors.shape[1])
                self.reducers_[column.name] = PCA(size, random_state=0).fit(vectors)
            made += self._columns(column.name, codes, vectors)
        return made

    def _transform(self, frame: pl.DataFrame) -> Columns:
        for column in frame:
            yield from self._columns(column.name, *self._embed(column))

    def _load(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
        except ModuleNotFoundError as error:
            raise ValueError('SentenceEmbedding needs an extra: pip install "outfold[text]".') from error
        try:
            return SentenceTransformer(self.model)
        except OSError as error:
            raise ValueError(f'SentenceEmbedding: model "{self.model}" could not be loaded: {error}') from error

    def _embed(self, column: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        codes, texts = distinct_texts(column)
        return codes, self.model_.encode(texts.fill_null("").to_list(), show_progress_bar=False)

    def _columns(self, name: str, codes: np.ndarray, vectors: np.ndarray) -> list[pl.Series]:
        if name in self.reducers_:
            vectors = self.reducers_[name].transform(vectors.astype(np.float64))
        return components("sentence", [name], vectors[codes, : self.n_components])
