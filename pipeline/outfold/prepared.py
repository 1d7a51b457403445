"""What `prepare` hands to every later stage."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from outfold.errors import OutfoldError
from outfold.files import read_json, write_array, write_json, write_parquet
from outfold.tables import SubmissionForm
from outfold.task import ColumnKind, Folds, Predictions, Split, Task, Truth
from outfold.validation import load_folds, save_folds

TRUTHS = ("truth", "sealed", "original")
# The search reads a forecast's horizon, and what runs away, from the sample's test rows.
FEWEST_SAMPLED_TEST_ROWS = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class Prepared:
    """The rows come in this order: train, test, sealed, original.

    Models predict test and sealed rows alike, so `Predictions.test` covers both.
    """

    source: pl.LazyFrame  # lazy, since the late stages need few of the rows' columns or none
    kinds: dict[str, ColumnKind]
    id: str | None
    unused: list[str]  # in the rows, but not for models or steps
    time: str | None  # the column by which test lies after train
    train_ids: pl.Series
    truth: Truth
    sealed: Truth | None
    original: Truth | None
    folds: Folds
    form: SubmissionForm
    warnings: list[str]
    sealed_rows: pl.DataFrame | None = None  # each one's `id`, and its `row` among the labelled rows as they were read
    test_file: str | None = None  # a digest of it

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Without the original data set's."""
        # In one piece, or polars copies every column each time that it sets new ones beside them.
        return self.source.head(self.train_rows + self.predicted_rows).collect().rechunk()

    @property
    def train_rows(self) -> int:
        return len(self.truth.y)

    @property
    def test_rows(self) -> int:
        return len(self.form.test_ids)

    @property
    def predicted_rows(self) -> int:
        return self.test_rows + (len(self.sealed.y) if self.sealed else 0)

    @property
    def labelled_ids(self) -> pl.Series:
        """Of the training rows, then the sealed ones."""
        return self.train_ids if self.sealed_rows is None else pl.concat([self.train_ids, self.sealed_rows["id"]])

    def own(self, predictions: Predictions) -> Predictions:
        """Without the rows of an original data set, which follow the training rows while models are fitted."""
        return Predictions(oof=predictions.oof[: self.train_rows], test=predictions.test)

    def sample(self, size: int, seed: int) -> Prepared:
        """About `size` training rows in their own folds, and a like share of the test rows."""
        if size >= self.train_rows:
            return self
        random, share = np.random.default_rng(seed), size / self.train_rows
        kept = random.random(self.train_rows) < share
        rows, moved = np.flatnonzero(kept), np.cumsum(kept) - 1
        wanted = max(share * min(self.test_rows, self.train_rows / 2), FEWEST_SAMPLED_TEST_ROWS)
        tests = np.flatnonzero(random.random(self.test_rows) < wanted / self.test_rows)
        splits = [Split(fit=moved[s.fit[kept[s.fit]]], valid=moved[s.valid[kept[s.valid]]]) for s in self.folds.splits]
        units = None if self.folds.units is None else self.folds.units[rows]
        original = self.source.slice(self.train_rows + self.predicted_rows)
        return replace(
            self,
            source=pl.concat([self.rows[np.concatenate([rows, self.train_rows + tests])].lazy(), original]),
            truth=self.truth.take(rows),
            sealed=None,
            sealed_rows=None,
            folds=replace(self.folds, splits=tuple(s for s in splits if len(s.fit) and len(s.valid)), units=units),
            form=replace(self.form, test_ids=self.form.test_ids.gather(tests)),
        )

    def save(self, folder: Path) -> None:
        about = {name: getattr(self, name) for name in ("kinds", "id", "unused", "time", "warnings", "test_file")}
        write_json(folder / "task.json", {"task": asdict(self.truth.task), **about})
        write_parquet(folder / "rows.parquet", self.source.collect(), compression="snappy", statistics=False)
        write_parquet(folder / "train_ids.parquet", self.train_ids.alias("id").to_frame(), compression="lz4")
        if self.sealed_rows is not None:
            write_parquet(folder / "held_rows.parquet", self.sealed_rows, compression="lz4")
        for name in TRUTHS:
            for part in ("y", "weights", "groups"):
                if (values := getattr(getattr(self, name), part, None)) is not None:
                    write_array(folder / f"{name}_{part}.npy", values)
        save_folds(self.folds, folder)
        self.form.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Prepared:
        if not (folder / "task.json").is_file():
            raise OutfoldError("this project has not been run yet; run `dvc repro` or `outfold run` first.")
        about = read_json(folder / "task.json")
        plain = about.pop("task")
        task = Task(kind=plain["kind"], targets=tuple(plain["targets"]), classes=tuple(plain["classes"]))
        truths: dict[str, Any] = {}
        for name in TRUTHS:
            parts = {path.stem.partition("_")[2]: np.load(path) for path in folder.glob(f"{name}_*.npy")}
            truths[name] = Truth(task=task, **parts) if parts else None
        held = folder / "held_rows.parquet"
        return cls(
            source=pl.scan_parquet(folder / "rows.parquet", glob=False, hive_partitioning=False),
            train_ids=pl.read_parquet(folder / "train_ids.parquet", glob=False, hive_partitioning=False)["id"],
            sealed_rows=pl.read_parquet(held.read_bytes()) if held.exists() else None,
            folds=load_folds(folder),
            form=SubmissionForm.load(folder),
            **truths,
            **about,
        )
