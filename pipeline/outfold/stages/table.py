"""The stages, as one table that generates `dvc.yaml` and drives `outfold run`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stage:
    sections: tuple[str, ...] = ()  # of params.yaml; the stage is handed these alone
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()  # besides its own folder in artifacts/
    metrics: tuple[str, ...] = ()


CODE, USER_CODE, SWEEPS, LIBRARY = (
    f"artifacts/fingerprint/{n}.txt" for n in ("code", "user_code", "sweeps", "library")
)
PREPARE, FEATURES, TUNE, TRAIN, BLEND, SUBMIT = (
    f"artifacts/{n}" for n in ("prepare", "features", "tune", "train", "blend", "submit")
)

STAGES = {
    "fingerprint": Stage(),
    "prepare": Stage(
        sections=("format", "seed", "metric", "data", "validation"),
        inputs=("data/raw", CODE, USER_CODE),
    ),
    "features": Stage(
        sections=("seed", "metric", "budget", "features"),
        inputs=(PREPARE, CODE, USER_CODE),
    ),
    "tune": Stage(
        sections=("metric", "budget", "models", "tune"),
        inputs=(PREPARE, FEATURES, CODE, USER_CODE, SWEEPS),
    ),
    "train": Stage(
        sections=("budget", "models"),
        inputs=(PREPARE, FEATURES, TUNE, CODE, USER_CODE),
    ),
    "blend": Stage(
        sections=("seed", "metric", "budget", "models", "blend", "submission"),
        inputs=(PREPARE, FEATURES, TRAIN, CODE, USER_CODE, LIBRARY),
    ),
    "submit": Stage(
        sections=("metric", "submission"),
        inputs=(PREPARE, BLEND, CODE, USER_CODE),
        outputs=("submission.csv",),
        metrics=("metrics.json",),
    ),
    "report": Stage(
        sections=("seed", "metric", "budget", "submission"),
        inputs=(PREPARE, FEATURES, TUNE, TRAIN, BLEND, SUBMIT, "metrics.json", CODE, USER_CODE, LIBRARY),
        outputs=("report.html",),
    ),
}

# For `dvc plots`: each table that the report stage writes, whatever the task, and how DVC draws it.
PLOTS = {
    "leaderboard.csv": "template: bar_horizontal, x: score, y: model, title: Score of each model",
    "folds.csv": "template: linear, x: fold, y: score, title: Score on each fold",
    "calibration.csv": "template: linear, x: predicted, y: actual, title: Actual against predicted",
    "importance.csv": "template: bar_horizontal_sorted, x: share, y: feature, title: Feature importance",
}


def dvc_yaml() -> str:
    lines = ["# Written by `outfold init`. Settings belong in params.yaml.", "stages:"]
    for name, stage in STAGES.items():
        lines += [f"  {name}:", f"    cmd: outfold-stage {name}"]
        lines += ["    always_changed: true"] if name == "fingerprint" else []
        lists = {
            "params": stage.sections,
            "deps": stage.inputs,
            "outs": (f"artifacts/{name}", *stage.outputs),
            "metrics": tuple(f"{{{path}: {{cache: false}}}}" for path in stage.metrics),
        }
        for key, items in lists.items():
            lines += [f"    {key}:", *(f"      - {item}" for item in items)] if items else []
    lines += ["plots:", *(f"  - artifacts/report/{name}: {{{how}}}" for name, how in PLOTS.items())]
    return "\n".join(lines) + "\n"
