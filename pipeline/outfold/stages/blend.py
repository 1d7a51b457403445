"""Every blender, scored by cross-fitting, and the chosen one's predictions."""

import logging
from functools import partial

from outfold.blending import blend
from outfold.files import write_json
from outfold.judging import make_judge
from outfold.members import Member, load_members, save_members
from outfold.stages.context import Context
from outfold.top_models import fit_top

log = logging.getLogger(__name__)


def run(context: Context) -> None:
    project, config = context.project, context.config
    judge = make_judge(project, config, context.prepared)
    members = {name: member.predictions for name, member in load_members(project.made_by("train")).items()}
    blended = blend(members, judge, config.blend, config.seed, partial(fit_top, context))
    log.info("Blend: %s.", blended.reason)
    save_members({blended.chosen: Member(blended.blends[blended.chosen].predictions)}, context.out)
    scores = {
        "chosen": blended.chosen,
        "reason": blended.reason,
        "models": {name: judge.score(predictions) for name, predictions in members.items()},
        "blends": {method: each.score for method, each in blended.blends.items()},
        "weights": {method: each.weights for method, each in blended.blends.items()},
    }
    write_json(context.out / "scores.json", scores)
