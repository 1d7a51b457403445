"""`outfold submit` and `outfold submissions`: uploads, and the log of their scores beside `cv`."""

import logging
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock

from outfold.config.params import load_config
from outfold.digests import file_digest
from outfold.errors import OutfoldError
from outfold.files import read_json, write_json
from outfold.project import Project
from outfold.stages.freshness import staleness
from outfold.versioning import current_commit
from outfold.workbench import kaggle
from outfold.workbench.checking import check

log = logging.getLogger(__name__)

FORMAT = 1
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 30.0
Entry = dict[str, Any]


def submit(project: Project, message: str, file: Path | None, competition: str | None, wait: float) -> None:
    """Another `file` than the pipeline's is checked and logged too, but has no `cv`."""
    slug = competition or load_config(project.params).submission.kaggle
    if not slug:
        raise OutfoldError("params.yaml: submission.kaggle is null; set it, or give --competition SLUG.")
    file = file or project.submission
    is_own = file.resolve() == project.submission
    if is_own and not file.exists():
        raise OutfoldError("there is no submission.csv; run `dvc repro` first.")
    if is_own and (changed := staleness(project)):
        raise OutfoldError(f"submission.csv is stale: {', '.join(changed)} changed after it was made; run `dvc repro`.")
    check(project, file)
    entry = {
        "competition": slug,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "message": message,
        "file": file.name,
        "digest": file_digest(file),
        "commit": current_commit(project),
        "cv": read_json(project.metrics)["cv"] if is_own else None,
        "status": "pending",
        "public": None,
        "private": None,
    }
    with _lock(project):
        entries = _read(project)
        for earlier in entries:
            if (earlier["competition"], earlier["digest"]) == (slug, entry["digest"]) and earlier["status"] != "error":
                raise OutfoldError(f'{file.name} was sent already, at {earlier["time"]}, as "{earlier["message"]}".')
        entry["ref"] = kaggle.upload(slug, file, message)
        _write(project, [*entries, entry])
    log.info("Sent %s to %s.", file.name, slug)
    _await_score(project, len(entries), wait)


def submissions(project: Project) -> list[Entry]:
    """The log, with the scores that Kaggle has now where it can be reached."""
    load_config(project.params)
    return _refreshed(project)


def submission_lines(entries: list[Entry]) -> list[str]:
    if not entries:
        return ["No submissions yet."]

    def shown(score: float | None) -> str:
        return f"{'-' if score is None else format(score, '.5f'):>10}"

    lines = [f"{'sent (UTC)':17}{'cv':>10}{'public':>10}{'private':>10}  {'commit':10}message"]
    for each in entries:
        scores = "".join(shown(each[name]) for name in ("cv", "public", "private"))
        note = "" if each["status"] == "complete" else f" [{each['status']}]"
        message = " ".join(each["message"].split())
        lines.append(f"{each['time'][:16].replace('T', ' '):17}{scores}  {each['commit'] or '-':10}{message}{note}")
    return [*lines, "", _tracking([(e["cv"], e["public"]) for e in entries if None not in (e["cv"], e["public"])])]


def _tracking(pairs: list[tuple[float, float]]) -> str:
    if not pairs:
        return "No submission has both a cv and a public score yet."
    cv, public = np.array(pairs).T
    gap = f"The public score minus cv is {np.mean(public - cv):+.5f} on average"
    agreement = np.sign(cv[:, None] - cv) * np.sign(public[:, None] - public)
    if len(pairs) < 3 or not agreement.any():
        return f"{gap}. It takes three different submissions to see whether they move together."
    ranks = pl.select(pl.corr(pl.Series(cv), pl.Series(public), method="spearman")).item()
    return (
        f"{gap} (standard deviation {np.std(public - cv, ddof=1):.5f}). They order {(agreement > 0).sum() // 2} of "
        f"{np.count_nonzero(agreement) // 2} pairs of submissions alike; their rank correlation is {ranks:.2f}."
    )


def _await_score(project: Project, position: int, wait: float) -> None:
    end, pause = time.monotonic() + wait, FIRST_PAUSE
    while (entry := _refreshed(project)[position])["status"] == "pending" and time.monotonic() < end:
        time.sleep(min(pause, max(end - time.monotonic(), 0)))
        pause = min(2 * pause, LONGEST_PAUSE)
    if entry["status"] == "error":
        raise OutfoldError("Kaggle could not score the file; the competition's submissions page says why.")
    if entry["status"] == "pending":
        log.info("Not scored yet; `outfold submissions` fetches the score later.")
    else:
        public = "not published" if entry["public"] is None else entry["public"]
        log.info("Public score: %s.%s", public, "" if entry["cv"] is None else f" cv: {entry['cv']:.5f}.")


def _refreshed(project: Project) -> list[Entry]:
    if not project.submission_log.exists():
        return []
    with _lock(project):
        entries = _read(project)
        for slug in dict.fromkeys(entry["competition"] for entry in entries):
            try:
                rows = kaggle.listing(slug)
            except OutfoldError as fault:
                log.warning("The scores are as last seen: %s", fault)
                continue
            for entry in (entry for entry in entries if entry["competition"] == slug):
                entry |= next((_result(row) for row in rows if _is_about(row, entry)), {})
        _write(project, entries)
    return entries


def _is_about(row: dict[str, str], entry: Entry) -> bool:
    if entry["ref"]:
        return row["ref"] == entry["ref"]
    return (row["fileName"], row["description"]) == (entry["file"], entry["message"])


def _result(row: dict[str, str]) -> Entry:
    def score(text: str) -> float | None:
        return None if text in ("", "None") else float(text)

    status = row["status"].rpartition(".")[2].lower()
    return {
        "ref": row["ref"],
        "status": status,
        "public": score(row["publicScore"]),
        "private": score(row["privateScore"]),
    }


def _lock(project: Project) -> FileLock:
    return FileLock(project.submission_log.with_suffix(".lock"))


def _read(project: Project) -> list[Entry]:
    if not (path := project.submission_log).exists():
        return []
    try:
        written = read_json(path)
    except ValueError as fault:
        raise OutfoldError(f"{path} is damaged ({fault}); mend it, or move it away.") from fault
    if written["format"] != FORMAT:
        raise OutfoldError(f"{path} was written by a later outfold; upgrade this one.")
    return written["submissions"]


def _write(project: Project, entries: list[Entry]) -> None:
    write_json(project.submission_log, {"format": FORMAT, "submissions": entries})
