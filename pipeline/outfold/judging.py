"""The project's metric, decision rule and `postprocess`, put together."""

from typing import Literal

import numpy as np

from outfold.config.params import Config
from outfold.metrics import Judge, find_metric
from outfold.prepared import Prepared
from outfold.project import Project
from outfold.user_code import custom_function


def make_judge(project: Project, config: Config, prepared: Prepared) -> Judge:
    """Reads the sections `metric` and `submission`."""
    postprocess = custom_function(project, "postprocess")

    def on_rows(answers: np.ndarray, part: Literal["train", "test"]) -> np.ndarray:
        assert postprocess is not None
        rows = prepared.rows[: prepared.train_rows] if part == "train" else prepared.rows[prepared.train_rows :]
        return np.asarray(postprocess(rows, answers[:, 0] if answers.shape[1] == 1 else answers))

    return Judge(find_metric(config.metric), prepared.truth, prepared.folds, config.submission, postprocess and on_rows)
