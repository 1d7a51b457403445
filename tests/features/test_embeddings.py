"""Embeddings and clusters must recover structure that was planted."""

import sys

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor

import outfold_features as of

TEXTS = pl.DataFrame({"t": ["the cat purrs", "stock prices fell", "a cat purrs softly", "stock prices rose"]})


def nearest(vectors):
    distances = cdist(vectors.to_numpy(), vectors.to_numpy())
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


@pytest.mark.parametrize("analyzer", ["word", "char"])
def test_tfidf_puts_like_texts_together(analyzer):
    assert nearest(of.TfidfSvd(2, analyzer).fit_transform(TEXTS)).tolist() == [2, 3, 0, 1]


@pytest.mark.slow
def test_sentence_model_puts_like_meanings_together():
    texts = pl.DataFrame({"t": ["a kitten naps", "shares fell sharply", "the cat is asleep", "stock market crash"]})
    step = of.SentenceEmbedding("sentence-transformers/all-MiniLM-L6-v2")
    assert nearest(step.fit_transform(texts)).tolist() == [2, 3, 0, 1]
    assert np.allclose(step.transform(texts.head(1)), step.transform(texts).head(1), atol=1e-4)


@pytest.mark.parametrize(
    ("step", "module", "extra"),
    [(of.SentenceEmbedding("any"), "sentence_transformers", "text"), (of.EntityEmbedding(), "torch", "neural")],
)
def test_a_missing_extra_is_named(monkeypatch, step, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf"outfold\[{extra}\]"):
        step.fit(TEXTS, [0, 1, 0, 1])


def test_cooccurrence_groups_users_by_what_they_buy():
    rng = np.random.default_rng(0)
    users = rng.integers(20, size=600)
    frame = pl.DataFrame({"user": users, "item": rng.integers(10, size=600) + 10 * (users % 2)})
    vectors = of.Cooccurrence(["user"], 2).fit(frame).transform(pl.DataFrame({"user": range(20), "item": 0}))
    assert (nearest(vectors) % 2 == np.arange(20) % 2).all()


def test_entity_embeddings_mean_the_same_in_every_fold_and_on_new_rows():
    rng = np.random.default_rng(0)
    keys = rng.integers(100, size=(2000, 1))
    effect = rng.normal(size=100)[keys[:, 0]]
    step = of.EntityEmbedding(n_updates=60, folds=3)
    crossed = step.fit_transform(keys[:1500], (effect + rng.normal(size=2000))[:1500])
    weights = np.linalg.lstsq(crossed, effect[:1500])[0]
    assert np.corrcoef(crossed @ weights, effect[:1500])[0, 1] > 0.85
    assert np.corrcoef(step.transform(keys[1500:]) @ weights, effect[1500:])[0, 1] > 0.85


@pytest.mark.slow
def test_shared_layers_do_not_carry_a_random_target_into_the_embeddings():
    rng = np.random.default_rng(0)
    keys, y = rng.integers(300, size=(3000, 3)), rng.normal(size=3000)
    step = of.EntityEmbedding()

    def score(vectors):
        return np.corrcoef(
            ExtraTreesRegressor(30, random_state=0).fit(vectors[::2], y[::2]).predict(vectors[1::2]), y[1::2]
        )

    assert abs(score(step.fit_transform(keys, y))[0, 1]) < 0.08
    assert score(step.transform(keys))[0, 1] > 0.3


@pytest.mark.parametrize("step", [of.Pca(1), of.Kmeans(2), of.GaussianMixture(2), of.NeighborTarget([3])])
def test_geometry_separates_two_clouds_whatever_the_units(step):
    cloud = np.arange(200) % 2
    points = (np.random.default_rng(0).normal(size=(200, 3)) + np.outer(cloud, [9, 9, 0])) * [1, 1, 1e6]
    assert abs(np.corrcoef(step.fit_transform(points, cloud)[:, 0], cloud)[0, 1]) > 0.95
