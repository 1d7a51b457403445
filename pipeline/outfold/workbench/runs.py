"""A finished run, read back from its artifacts."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from outfold.config.params import Config, load_config, parse_config
from outfold.digests import files_digest
from outfold.errors import OutfoldError, suggestion
from outfold.files import read_json
from outfold.judging import make_judge
from outfold.library import library_members
from outfold.members import Member, load_members
from outfold.metrics import Judge
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.stages.context import Context
from outfold.user_code import make_importable

BLEND = "blend"


@dataclass(frozen=True)
class Run:
    """`config` has the metric, models, blend and submission that the run had, whatever `params.yaml` says now."""

    project: Project
    config: Config
    used: list[str]  # the members that the submitted blend rests on

    @classmethod
    def of(cls, project: Project) -> Run:
        config, record = load_config(project.params), project.made_by("blend") / "made_from.json"
        if not record.exists():
            raise OutfoldError("this project has no finished run; run `dvc repro` or `outfold run` first.")
        made_from = read_json(record)
        if made_from["prepare"] != files_digest(project.made_by("prepare")):
            raise OutfoldError("the rows or folds were remade after the last finished run; run `dvc repro` first.")
        make_importable(project)
        return cls(project, parse_config(config.model_dump(mode="json") | made_from["settings"]), made_from["used"])

    @cached_property
    def context(self) -> Context:
        return Context.between_runs(self.project, self.config)

    @property
    def prepared(self) -> Prepared:
        return self.context.prepared

    @cached_property
    def judge(self) -> Judge:
        return make_judge(self.project, self.config, self.prepared)

    @cached_property
    def scores(self) -> dict[str, Any]:
        return read_json(self.project.made_by("blend") / "scores.json")

    @cached_property
    def blend(self) -> Member:
        """The one that was submitted, before its decision rule."""
        return load_members(self.project.made_by("blend"))[self.scores["chosen"]]

    @cached_property
    def models(self) -> dict[str, Member]:
        return load_members(self.project.made_by("train"))

    @cached_property
    def library(self) -> dict[str, Member]:
        return library_members(self.project, self.prepared)

    @cached_property
    def blends(self) -> dict[str, Member]:
        """All but the chosen one lack the test rows."""
        others = load_members(self.project.made_by("blend") / "others")
        return {BLEND: self.blend, self.scores["chosen"]: self.blend} | others

    def chosen(self, patterns: list[str]) -> dict[str, Member]:
        """The models whose names match; without patterns, the blend."""
        known, found = {BLEND: self.blend} | self.models, dict[str, Member]()
        for pattern in patterns or [BLEND]:
            if not (matched := {name: member for name, member in known.items() if fnmatchcase(name, pattern)}):
                raise OutfoldError(f'the last run has no model "{pattern}"; {suggestion(pattern, known)}')
            found |= matched
        return found
