"""From prepared rows and a recipe to the dataset that fits read, and that dataset on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from outfold.config.features import DEFAULT_SET, PLAIN_SET, WIDE_SET, FeatureSet
from outfold.digests import digest
from outfold.execution.dataset import Dataset
from outfold.files import read_json, write_array, write_json
from outfold.heads import Heads
from outfold.original import extended
from outfold.prepared import Prepared
from outfold.recipe.table import FeatureTable
from outfold.recipe.usual import without_useless
from outfold.recipe.workbench import Workbench
from outfold.search.plan import Plan
from outfold.series import Series, find_series
from outfold.task import Loss


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    """All that a dataset depends on besides its recipes."""

    prepared: Prepared
    loss: Loss
    seed: int
    key: str  # a digest of the prepared files and the product's code
    user_key: str  # a digest of the user's code, which matters only to recipes that name it
    target_transform: str | None = None
    sampled_from: pl.DataFrame | None = None

    def sample(self, size: int) -> Source:
        smaller = self.prepared.sample(size, self.seed)
        if smaller is self.prepared:
            return self
        train = self.prepared.rows.head(self.prepared.train_rows)
        return replace(self, prepared=smaller, key=digest(self.key, size), sampled_from=train)

    def using_original(self, use: str | None, keys: list[list[str]]) -> Source:
        if use is None:
            return self
        return replace(self, prepared=extended(self.prepared, use, keys, self.loss), key=digest(self.key, use, keys))

    def workbench(self) -> Workbench:
        prepared = self.prepared
        kinds = {name: kind for name, kind in prepared.kinds.items() if name not in prepared.unused}
        bench = Workbench.of(prepared.rows[list(kinds)], kinds, prepared.train_rows, self.seed)
        return replace(bench, sampled_from=self.sampled_from)

    def dataset(self, bench: Workbench) -> Dataset:
        """For the probe, which would not read a TF-IDF matrix."""
        return self._with({DEFAULT_SET: FeatureTable.of(bench, words=False)}, {DEFAULT_SET: self._key(bench.recipe)})

    def planned(self, plan: Plan, sets: Mapping[str, FeatureSet], made: Workbench | None = None) -> Dataset:
        """The plan's recipe as the default set, unless that is already `made`; its variants; and the user's sets."""
        source = self.using_original(plan.original, plan.original_keys)
        default = made or source.workbench().following(plan.recipe)
        benches = {DEFAULT_SET: default}
        benches |= {PLAIN_SET: default.without_target_means()} if plan.plain else {}
        benches |= {WIDE_SET: default.applying(plan.wide)} if plan.wide else {}
        for name, recipe in sets.items():
            start = default if recipe.extends_default else source.workbench()
            benches[name] = without_useless(start.following(recipe), self.prepared.id)
        tables: dict[str, FeatureTable] = {}
        for name, bench in benches.items():
            own_words = name == DEFAULT_SET or name in sets
            table = FeatureTable.of(bench, words=own_words)
            tables[name] = table if own_words else replace(table, text=tables[DEFAULT_SET].text)
        keys = {name: source._key(bench.recipe) for name, bench in benches.items()}
        return replace(source._with(tables, keys), series=find_series(source.prepared))

    def _key(self, recipe: FeatureSet) -> str:
        own = self.user_key if any("." in step.step for step in recipe.steps) else None
        return digest(self.key, repr(self.loss), self.seed, self.target_transform, recipe.model_dump(mode="json"), own)

    def _with(self, tables: Mapping[str, FeatureTable], keys: Mapping[str, str]) -> Dataset:
        truth = self.prepared.truth
        return Dataset(
            tables=tables,
            keys=keys,
            heads=Heads.of(truth, self.loss),
            weights=truth.weights,
            folds=self.prepared.folds,
            seed=self.seed,
            target_transform=self.target_transform,
        )


def save_dataset(dataset: Dataset, folder: Path) -> None:
    about = {"keys": dict(dataset.keys), "seed": dataset.seed, "target_transform": dataset.target_transform}
    if series := dataset.series:
        about["dated"] = series.dated
        write_array(folder / "series.npy", series.codes)
        write_array(folder / "times.npy", series.times)
    write_json(folder / "sets.json", about | {"loss": vars(dataset.heads.loss)})
    for number, table in enumerate(dataset.tables.values()):
        table.save(folder / f"set_{number}")


def load_dataset(folder: Path, prepared: Prepared, plan: Plan) -> Dataset:
    about = read_json(folder / "sets.json")
    keys, loss = about.pop("keys"), Loss(**about.pop("loss"))
    if plan.original == "rows":
        prepared = extended(prepared, "rows", [], loss)
    tables = {name: FeatureTable.load(folder / f"set_{number}") for number, name in enumerate(keys)}
    series = None
    if "dated" in about:
        codes, times = (np.load(folder / f"{name}.npy") for name in ("series", "times"))
        series = Series(codes=codes, times=times, dated=about.pop("dated"))
    return replace(
        Source(prepared=prepared, loss=loss, key="", user_key="", **about)._with(tables, keys), series=series
    )
