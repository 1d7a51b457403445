"""Each metric's score, training loss and decision rule."""

from outfold.metrics.judge import Judge
from outfold.metrics.losses import row_losses
from outfold.metrics.metric import Metric
from outfold.metrics.registry import find_metric

__all__ = ["Judge", "Metric", "find_metric", "row_losses"]
