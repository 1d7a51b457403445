"""Bias or variance, from the probe's loss on its training rows and out of fold."""

from dataclasses import dataclass
from typing import Literal

from outfold.report.words import percent
from outfold.search.plan import Plan

# Shares of a constant prediction's loss.
NO_SIGNAL, SOLVED = 0.99, 0.02
# Shares of the validation loss that the training rows do not have.
SMALL_GAP, LARGE_GAP = 0.1, 0.25


@dataclass(frozen=True)
class Verdict:
    kind: Literal["no signal", "solved", "variance", "bias", "balanced"]
    headline: str
    evidence: str


def verdict(plan: Plan) -> Verdict:
    if plan.valid_loss >= NO_SIGNAL * plan.constant_loss:
        evidence = "Out of fold, the probe does hardly better than a constant, or worse."
        return Verdict("no signal", "Little signal: the probe finds almost nothing in these columns.", evidence)
    fit, valid = (percent(1 - loss / plan.constant_loss) for loss in (plan.fit_loss, plan.valid_loss))
    evidence = (
        f"The probe removes {fit} of a constant's loss on its training rows, and {valid} on rows it has not seen."
    )
    if plan.valid_loss < SOLVED * plan.constant_loss:
        return Verdict("solved", "Neither bias nor variance: hardly any error is left.", evidence)
    gap = 1 - plan.fit_loss / plan.valid_loss
    if gap > LARGE_GAP:
        return Verdict("variance", "Variance: the model does far better on rows it has seen.", evidence)
    if gap < SMALL_GAP:
        return Verdict("bias", "Bias, or plain noise: the model does little better on rows it has seen.", evidence)
    return Verdict("balanced", "Balanced: the model overfits somewhat, and neither fault dominates.", evidence)
