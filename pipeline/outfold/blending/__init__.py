"""Combining models, with every blender scored by cross-fitting."""

from outfold.blending.answers import blend_answers
from outfold.blending.choice import Blend, Blended, blend, check_blender
from outfold.blending.panel import TopFitter

__all__ = ["Blend", "Blended", "TopFitter", "blend", "blend_answers", "check_blender"]
