"""What to try next. Each rule speaks only if this run gives it evidence; doubts about the score come first."""

import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from outfold.metrics.arrays import weights_of
from outfold.report.findings import Findings
from outfold.report.segments import sampled_losses
from outfold.report.standings import ranked
from outfold.report.words import enumerated, number, percent

MOST_SHOWN = 5
MOST_WARNINGS = 3
WORTH_TUNING = ("lightgbm", "xgboost", "catboost", "mlp")
SMALL_TABLE = 3_000
ALIKE = 0.98  # correlation of errors
NOTABLE_SEGMENT = 1.25
DOMINANT_TAIL = 0.4  # of the loss, in 1% of the rows


@dataclass(frozen=True)
class Advice:
    title: str
    evidence: str
    command: str = ""
    section: str = ""  # of the page, where the evidence is
    doubt: bool = False  # about the score itself


def advice(found: Findings) -> list[Advice]:
    rules = (_leaks, _library, _sealed, _drift, _blender, _budget, _tail, _segment, _fit, _tuning, _variety, _repeats)
    return [each for rule in rules for each in rule(found)][:MOST_SHOWN]


def _leaks(found: Findings) -> Iterator[Advice]:
    if warnings := found.run.prepared.warnings:
        more = f" And {len(warnings) - MOST_WARNINGS} more like these." * (len(warnings) > MOST_WARNINGS)
        yield Advice("Check for a leak", " ".join(warnings[:MOST_WARNINGS]) + more, doubt=True)


def _library(found: Findings) -> Iterator[Advice]:
    run = found.run
    if names := [name for name in run.scores["doubtful"] if name in run.members]:
        doubts = dict.fromkeys(doubt for name in names for doubt in run.members[name].about["doubts"])
        evidence = f"{enumerated(names)} may flatter cv: {'; '.join(doubts)}. Compare with a run under blend.exclude."
        yield Advice("Check the library's predictions", evidence, section="blend", doubt=True)


def _sealed(found: Findings) -> Iterator[Advice]:
    run, blend = found.run, found.blend
    if run.sealed_score is None or run.prepared.sealed is None:
        return
    # The sealed rows are fewer, so their score is noisier than cv in proportion.
    reach = (blend.high - blend.low) / 2 * math.sqrt(1 + len(run.judge.rows) / len(run.prepared.sealed.y))
    if run.sign * (blend.score - run.sealed_score) > reach:
        evidence = (
            f"The sealed rows score {number(run.sealed_score)}, further from cv than their number explains. "
            "Look for groups or an order in time that the folds ignore, and name them in data.group or data.time."
        )
        yield Advice("Expect less than cv", evidence, doubt=True)


def _drift(found: Findings) -> Iterator[Advice]:
    if seen := [shift for shift in found.drifting if not shift.hidden]:
        evidence = (
            f"Train and test differ in {enumerated([shift.column for shift in seen])} (AUC up to {seen[0].auc:.2f}), "
            "and cv cannot see what that costs. List a column in data.drop, and leave it out if cv holds."
        )
        yield Advice("Try without what drifts", evidence, section="drift", doubt=True)


def _blender(found: Findings) -> Iterator[Advice]:
    run, blend = found.run, found.blend
    best, score = max(run.scores["blends"].items(), key=lambda pair: run.sign * pair[1])
    if run.sign * (score - blend.score) > (blend.high - blend.low) / 4:
        evidence = f"{best} scores {number(score)}, where {blend.name} scores {number(blend.score)}."
        yield Advice("Try another blender", evidence, f"dvc exp run -S blend.method={best}", "blend")


def _budget(found: Findings) -> Iterator[Advice]:
    budget, count = found.run.budget, len(found.run.scores["models"])
    if budget.time_limit and not found.sweeps:
        evidence = f"In {budget.time_limit:g} s the run made {count} model{'s' * (count != 1)} and tuned none."
        yield Advice(
            "Give it more time", evidence, f"dvc exp run -S budget.time_limit={math.ceil(5 * budget.time_limit)}"
        )
    elif not budget.time_limit and budget.preset == "quick":
        evidence = "The quick preset stops models early and screens a tenth of the features that standard does."
        yield Advice("Give it more time", evidence, "dvc exp run -S budget.preset=standard")


def _tail(found: Findings) -> Iterator[Advice]:
    run = found.run
    if run.judge.loss.name != "l2" or len(run.sample) < 300:
        return
    losses = np.sort(sampled_losses(run) * weights_of(run.sample_truth))
    tail = losses[-(len(losses) // 100) :].sum()
    if tail > DOMINANT_TAIL * losses.sum():
        evidence = (
            f"1% of the rows carry {percent(tail / losses.sum())} of the squared error, so they decide the score. "
            "Check them for wrong labels, or for something that they share."
        )
        yield Advice("Read the worst rows", evidence, section="predictions")


def _segment(found: Findings) -> Iterator[Advice]:
    for worst in found.segments[:1]:
        if worst.clear and worst.times > NOTABLE_SEGMENT:
            evidence = (
                f'Where "{worst.column}" is {worst.label}, {percent(worst.row_share)} of the rows carry '
                f"{percent(worst.row_share * worst.times)} of the loss. A column that tells those rows apart, "
                "added in features/custom.py, has the most to gain."
            )
            yield Advice("Explain the hardest rows", evidence, "outfold try", "segments")


def _fit(found: Findings) -> Iterator[Advice]:
    leaders = [name for name, share in found.importance.items() if share][:3]
    start = f", starting from {enumerated(leaders)}, on which it leans most" if leaders else ""
    remedies = {
        "no signal": ("Find new information", "Check the target and the columns' kinds, or join more data."),
        "variance": ("Steady the models", "More rows (data.original), fewer columns or more seeds should help."),
        "bias": ("Add features", f"Give it something new in features/custom.py{start}."),
        "balanced": ("Add features", f"Give it something new in features/custom.py{start}."),
    }
    if found.verdict.kind in remedies:
        title, remedy = remedies[found.verdict.kind]
        yield Advice(title, f"{found.verdict.evidence} {remedy}", section="fit")


def _tuning(found: Findings) -> Iterator[Advice]:
    run = found.run
    for sweep in found.sweeps[:1]:
        count = sweep.states.total()
        if sweep.best["number"] >= 2 * count / 3:
            evidence = f"Its best trial, number {sweep.best['number']}, came in the last third of {count}."
            command = f"outfold tune {shlex.quote(sweep.model)} --trials {max(2 * count, 50)}"
            yield Advice(f"Go on tuning {sweep.model}", evidence, command, "tuning")
    untuned = [family for family in WORTH_TUNING if family not in run.trials]
    weights = {
        family: sum(w for name, w in run.weights.items() if _family(found, name) == family) for family in untuned
    }
    # Only a model that bears its family's name is sure to be called so in params.yaml.
    named = [family for family in untuned if weights[family] >= 0.25 and family in run.members]
    for family in sorted(named, key=lambda family: -weights[family])[:1]:
        evidence = f"It holds {percent(weights[family])} of the blend without a single trial."
        yield Advice(f"Tune {family}", evidence, f"outfold tune {family} --trials 50", "blend")


def _variety(found: Findings) -> Iterator[Advice]:
    correlations = np.array(list(found.correlations.values()))
    if len(ranked(found.run)) == 1:
        evidence = "There is only one model, so nothing to blend."
    elif correlations.size and correlations.min() > ALIKE:
        evidence = f"The heaviest members' errors all correlate above {ALIKE}, which leaves a blend little to gain."
    else:
        return
    remedy = "Turn on another family under models, or give one a feature set of its own."
    yield Advice("Add a different model", f"{evidence} {remedy}", section="blend")


def _repeats(found: Findings) -> Iterator[Advice]:
    prepared = found.run.prepared
    drawn_once = prepared.folds.repeats == 1 and prepared.folds.scheme in ("kfold", "stratified")
    if drawn_once and prepared.train_rows < SMALL_TABLE and len(found.folds) > 1:
        low, high = (number(end(found.folds.values())) for end in (min, max))
        evidence = f"On {prepared.train_rows:,} rows the folds score from {low} to {high}, and how they fell is luck."
        yield Advice("Repeat the folds", evidence, "dvc exp run -S validation.repeats=3")


def _family(found: Findings, name: str) -> str | None:
    member = found.run.members.get(name)
    return (member.about.get("candidate") or {}).get("family") if member else None
