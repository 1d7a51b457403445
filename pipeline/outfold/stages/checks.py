"""Faults in the settings. Every stage looks first, so that none waits until after training."""

from outfold.blending import check_blender
from outfold.config.features import DEFAULT_SET
from outfold.config.params import Config
from outfold.errors import OutfoldError, suggestion
from outfold.imports import import_named
from outfold.metrics import find_metric
from outfold.models import FAMILIES, family_name
from outfold.task import Truth


def check_settings(config: Config) -> None:
    check_blender(config.blend, find_metric(config.metric))
    sets = [DEFAULT_SET, *config.features.sets]
    for name, model in config.models.items():
        family_name(name, model)
        if model.features not in sets:
            remedy = suggestion(model.features, sets)
            raise OutfoldError(f'params.yaml: models.{name}.features is "{model.features}", no feature set; {remedy}')
    if all(model.use is False for model in config.models.values()):
        raise OutfoldError("params.yaml: models has none in use; set `use: auto` or `use: true` on one.")
    known = {**FAMILIES, **config.models}
    for name in (name for level in config.blend.levels for name in level if name not in known):
        raise OutfoldError(f'params.yaml: blend.levels has "{name}", which is no model; {suggestion(name, known)}')


def check_estimators(config: Config) -> None:
    """Only for the stages that fit, since an import can take seconds."""
    for name, model in config.models.items():
        if model.estimator and model.use is not False and model.estimator not in FAMILIES:
            import_named(model.estimator, f"models.{name}.estimator")


def check_against_target(config: Config, truth: Truth) -> None:
    check_blender(config.blend, find_metric(config.metric), truth)
