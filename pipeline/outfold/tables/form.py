"""The shape of a submission, and the table that fills it with answers."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from outfold.errors import OutfoldError
from outfold.files import read_json, replacing, write_json, write_parquet
from outfold.tables.names import counted, quoted
from outfold.task import Task

FORMAT = 1
# A column for each target; a column for each class; a list of classes a row; a list of candidates a group.
Layout = Literal["targets", "classes", "top", "candidates"]


@dataclass(frozen=True, kw_only=True, eq=False)
class SubmissionForm:
    header: list[str]
    keys: pl.DataFrame  # the columns that name a row, as the sample spells and orders them
    test_ids: pl.Series  # text, in test order
    places: np.ndarray  # for each test row, the submission's row that holds its answer
    outputs: dict[str, int | None]  # for each other column, its target or class; None for a class that train lacks
    layout: Layout
    labelled: bool  # answers are codes of classes rather than numbers
    top: int | None = None
    separator: str = " "
    unseen_share: float = 0.0  # the probability given to each class that train lacks

    @property
    def rows(self) -> int:
        return int(self.places.max()) + 1

    def table(self, task: Task, answers: np.ndarray) -> pl.DataFrame:
        """`answers` has a row for each test row, in test order."""
        answers = np.asarray(answers, dtype=np.float64)
        self._check(task, answers)
        if self.layout == "candidates":
            filled = dict.fromkeys(self.outputs, self._best_candidates(answers[:, 0]))
        else:
            filled = self._columns(task, answers[np.argsort(self.places)])
        columns = self.keys.to_dict() | filled
        return pl.DataFrame({name: columns[name] for name in self.header})

    def save(self, folder: Path) -> None:
        tests = pl.DataFrame({"id": self.test_ids, "place": self.places})
        for name, table in (("form_keys", self.keys), ("form_test", tests)):
            write_parquet(folder / f"{name}.parquet", table)
        plain = [field.name for field in fields(self) if field.name not in ("keys", "test_ids", "places")]
        write_json(folder / "form.json", {"format": FORMAT} | {name: getattr(self, name) for name in plain})

    @classmethod
    def load(cls, folder: Path) -> SubmissionForm:
        plain = read_json(folder / "form.json")
        if plain.pop("format") != FORMAT:
            raise OutfoldError(f"{folder / 'form.json'} is from another version of outfold; run `dvc repro` again.")
        keys, tests = (pl.read_parquet(folder / f"form_{name}.parquet", glob=False) for name in ("keys", "test"))
        return cls(keys=keys, test_ids=tests["id"], places=tests["place"].to_numpy(), **plain)

    def _check(self, task: Task, answers: np.ndarray) -> None:
        width = len(task.targets) if self.labelled else task.outputs
        if (
            answers.ndim != 2
            or len(answers) != len(self.places)
            or (self.layout != "top" and answers.shape[1] != width)
        ):
            raise ValueError(f"answers of shape {answers.shape} for {len(self.places)} test rows and {width} outputs")
        valid = np.isin(answers, np.arange(len(task.classes))) if self.labelled else np.isfinite(answers)
        if len(wrong := np.flatnonzero(~valid.all(axis=1))):
            first = int(wrong[0])
            raise OutfoldError(
                f"No usable prediction for {counted(len(wrong), 'test row')}: id {quoted(self.test_ids[first])} "
                f"got {answers[first].tolist()}. Check custom models and metrics; no submission was written."
            )

    def _columns(self, task: Task, answers: np.ndarray) -> dict[str, pl.Series]:
        if self.layout == "classes":
            shares = self._shares(task, answers)
            return {name: pl.Series(shares[:, -1 if code is None else code]) for name, code in self.outputs.items()}
        if not self.labelled:
            return {name: pl.Series(answers[:, output]) for name, output in self.outputs.items()}
        labels = [pl.Series(task.classes).gather(codes) for codes in answers.T.astype(np.int64)]
        if self.layout == "top":
            lists = pl.select(pl.concat_str(map(pl.lit, labels[: self.top]), separator=self.separator)).to_series()
            return dict.fromkeys(self.outputs, lists)
        return {name: labels[output or 0] for name, output in self.outputs.items()}

    def _shares(self, task: Task, answers: np.ndarray) -> np.ndarray:
        """A column for each class, and a last one for the classes that train lacks."""
        if self.labelled:
            return (answers == np.arange(len(task.classes) + 1)).astype(np.int64)
        shares = np.hstack([1 - answers, answers]) if task.kind == "binary" else answers
        unseen = self.unseen_share * sum(code is None for code in self.outputs.values())
        return np.column_stack([shares * (1 - unseen), np.full(len(shares), self.unseen_share)])

    def _best_candidates(self, scores: np.ndarray) -> pl.Series:
        order = np.lexsort((-scores, self.places))
        ranked = pl.DataFrame({"place": self.places[order], "id": self.test_ids.gather(order)})
        lists = ranked.group_by("place", maintain_order=True).agg(pl.col("id").head(self.top or len(order)))
        return lists["id"].list.join(self.separator)


def write_submission(table: pl.DataFrame, path: Path) -> None:
    """Floats get the shortest digits that read back exactly, so rounding ties no ranks."""
    with replacing(path) as draft, draft.open("wb") as file:
        table.write_csv(file)
