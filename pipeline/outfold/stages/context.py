"""What a stage is handed."""

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from outfold.config.params import Config
from outfold.datasets import Source, load_dataset
from outfold.digests import code_digest, digest, files_digest
from outfold.execution.dataset import Dataset
from outfold.execution.store import FoldStore
from outfold.metrics import find_metric
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.search.effort import Deadline, closing_seconds, effort_for
from outfold.search.plan import Plan
from outfold.search.portfolio import Entry, entries
from outfold.stages.fingerprint import user_digest
from outfold.user_code import make_importable


@dataclass(frozen=True, kw_only=True)
class Context:
    """Earlier stages' artifacts are read when first asked for."""

    project: Project
    config: Config
    out: Path  # becomes the stage's folder in artifacts/ if the stage ends well
    started: float
    start_up: float = 0.0  # seconds from the last stage's end to this one's beginning

    @classmethod
    def between_runs(cls, project: Project, config: Config) -> Context:
        """For a command that reads the stages' artifacts and makes none."""
        make_importable(project)
        return cls(project=project, config=config, out=project.state, started=time.time())

    @cached_property
    def prepared(self) -> Prepared:
        return Prepared.load(self.project.made_by("prepare"))

    @cached_property
    def plan(self) -> Plan:
        return Plan.load(self.project.made_by("features") / "plan.json")

    @cached_property
    def dataset(self) -> Dataset:
        return load_dataset(self.project.made_by("features"), self.prepared, self.plan)

    @cached_property
    def source(self) -> Source:
        return Source(
            prepared=self.prepared,
            loss=find_metric(self.config.metric).loss_for(self.prepared.truth),
            seed=self.config.seed,
            key=digest(files_digest(self.project.made_by("prepare")), code_digest()),
            user_key=user_digest(self.project),
            target_transform=self.config.features.target_transform,
        )

    @cached_property
    def entries(self) -> list[Entry]:
        budget, user_key = self.config.budget, user_digest(self.project)
        return entries(self.config.models, self.dataset, self.plan, effort_for(budget), user_key, budget.time_limit)

    @property
    def store(self) -> FoldStore:
        return FoldStore(self.project.store)

    @property
    def deadline(self) -> Deadline:
        """When fitting must end for the whole run to keep its time limit."""
        if not (limit := self.config.budget.time_limit):
            return Deadline()
        prepared = self.prepared
        rows = prepared.train_rows + prepared.predicted_rows
        closing = closing_seconds(rows, prepared.truth.task.outputs, self.start_up)
        return Deadline(self.started + limit - closing)
