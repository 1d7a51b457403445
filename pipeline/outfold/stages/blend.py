"""Every blender, scored by cross-fitting, and the chosen one's predictions."""

import logging
from collections.abc import Mapping
from functools import partial

import numpy as np

from outfold.blending import Blended, blend
from outfold.digests import files_digest
from outfold.files import write_json
from outfold.judging import make_judge
from outfold.library import read_library
from outfold.members import Member, load_members, save_members
from outfold.metrics import Judge
from outfold.stages.context import Context
from outfold.task import Predictions
from outfold.top_models import fit_top

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    project, config = context.project, context.config
    judge = make_judge(project, config, context.prepared)
    library, warnings = read_library(project, context.prepared)
    for line in warnings:
        log.warning("%s", line)
    members = {name: member.predictions for name, member in (load_members(project.made_by("train")) | library).items()}
    blended = blend_members(context, members, judge)
    log.info("Blend: %s.", blended.reason)
    chosen = blended.blends[blended.chosen]
    save_members({blended.chosen: Member(chosen.predictions)}, context.out)
    # The other blenders are kept only to be compared, which needs no test rows.
    others = {
        method: Member(Predictions(oof=each.predictions.oof, test=each.predictions.test[:0]))
        for method, each in blended.blends.items()
        if each is not chosen
    }
    save_members(others, context.out / "others", np.float32)
    on_top = blended.chosen == "stacking" and config.blend.levels  # then the weights are those of the models on top
    used = [name for name in blended.blends["average"].weights if on_top or chosen.weights[name]]
    scores = {
        "chosen": blended.chosen,
        "reason": blended.reason,
        "models": {name: judge.score(predictions) for name, predictions in members.items()},
        "blends": {method: each.score for method, each in blended.blends.items()},
        "weights": {method: each.weights for method, each in blended.blends.items()},
        "warnings": warnings,
        "doubtful": [name for name in used if name in library and library[name].about["doubts"]],
    }
    write_json(context.out / "scores.json", scores)
    settings = config.model_dump(mode="json", include={"seed", "metric", "models", "blend", "submission"})
    made_from = {"prepare": files_digest(project.made_by("prepare")), "settings": settings, "used": used}
    write_json(context.out / "made_from.json", made_from)


def blend_members(context: Context, members: Mapping[str, Predictions], judge: Judge) -> Blended:
    return blend(members, judge, context.config.blend, context.config.seed, partial(fit_top, context))
