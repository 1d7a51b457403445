"""`outfold clean`: the fold store's upkeep between runs."""

from outfold.config.params import load_config
from outfold.files import read_json
from outfold.project import Project
from outfold.search.sweep import Sweep
from outfold.stages.context import Context


def clean_store(project: Project) -> int:
    """The bytes freed."""
    context = Context.between_runs(project, load_config(project.params))
    keep = set[str]()
    if (members := project.made_by("train") / "members.json").exists():
        keep |= {key for about in read_json(members).values() for key in about["folds"]}
    if (project.made_by("features") / "plan.json").exists():
        for entry in context.entries:
            trials = Sweep(entry, context.dataset, project.sweeps).trials()
            keep |= {key for trial in trials for key in trial.user_attrs.get("folds", ())}
    return context.store.prune(keep)
