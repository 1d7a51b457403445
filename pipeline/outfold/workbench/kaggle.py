"""The official `kaggle` command. It finds the user's credentials itself; outfold never sees them."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from outfold.errors import OutfoldError

SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
# One page of the listing; the client asks for 20 unless told otherwise.
PAGE_SIZE = 200


def slug_in(source: str) -> str | None:
    """The competition in `kaggle:SLUG`."""
    return checked(source.removeprefix("kaggle:")) if source.startswith("kaggle:") else None


def checked(slug: str) -> str:
    if not SLUG.fullmatch(slug):
        raise OutfoldError(f'"{slug}" names no competition; give the end of its address, such as titanic.')
    return slug


def download(slug: str, folder: Path) -> Path:
    """The archive, or else the folder, with the competition's files."""
    _ask("download", slug, f"--path={folder}", "--quiet")
    return next(folder.glob("*.zip"), folder)


def upload(slug: str, file: Path, message: str) -> str | None:
    """Kaggle's number for the submission, if it gives one."""
    # The service's own refusal reaches the client as a bare HTTP status, so the limit is asked for first.
    if re.search(r"^Remaining today: 0\b", _ask("submission-limits", slug), re.MULTILINE):
        raise OutfoldError(f"{slug} allows no more submissions today: the daily limit is reached. Nothing was sent.")
    said = _ask("submit", slug, f"--file={file.resolve()}", f"--message={message}", "--quiet")
    if "User cancelled operation" in said:  # the client ends well even then
        raise OutfoldError("the upload was cancelled; look at the competition's page before sending the file again.")
    found = re.search(r"^Submission ref: (\d+)", said, re.MULTILINE)
    return found[1] if found else None


def listing(slug: str) -> list[dict[str, str]]:
    """The newest first, each with ref, fileName, date, description, status, publicScore and privateScore."""
    said = _ask("submissions", slug, "--csv", f"--page-size={PAGE_SIZE}", "--quiet")
    # A notice of a newer client may come before the table.
    _, header, rest = said.partition("ref,fileName,")
    return list(csv.DictReader(io.StringIO(header + rest)))


def _ask(verb: str, slug: str, *options: str) -> str:
    command = shutil.which("kaggle") or shutil.which("kaggle", path=Path(sys.executable).parent)
    if not command:
        raise OutfoldError('the `kaggle` command is not installed; run `pip install "outfold[kaggle]"`.')
    done = subprocess.run(
        [command, "competitions", verb, checked(slug), *options],
        capture_output=True,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        check=False,
    )
    if not done.returncode:
        return done.stdout
    if "Authentication required" in done.stdout:
        raise OutfoldError("Kaggle has no valid credentials for you; run `kaggle auth login`.")
    if "accept its rules" in done.stderr:
        raise OutfoldError(
            f"Kaggle refused access; accept the rules at https://www.kaggle.com/competitions/{slug}/rules"
        )
    if "404 Client Error" in done.stderr:
        raise OutfoldError(f'Kaggle has no open competition "{slug}"; give the end of its address, such as titanic.')
    # The queries of download and upload addresses are signed, and so are secrets.
    reason = re.sub(r"\?\S+", "", done.stderr.strip().partition("\n\nIf this is unexpected")[0])
    raise OutfoldError(f"`kaggle competitions {verb}` failed: {reason or f'exit code {done.returncode}'}")
