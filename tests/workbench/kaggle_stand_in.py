"""Answers as the `kaggle` command of version 2.2.5 does, from a JSON file in place of the service."""

import argparse
import csv
import json
import os
import shutil
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["competitions"])
parser.add_argument("verb", choices=["download", "submit", "submissions", "submission-limits"])
parser.add_argument("competition")
for option in ("--path", "--file", "--message", "--page-size"):
    parser.add_argument(option)
for flag in ("--quiet", "--csv"):
    parser.add_argument(flag, action="store_true")
asked = parser.parse_args()

path = Path(os.environ["STAND_IN_STATE"])
state = json.loads(path.read_text())
sent = state.setdefault("sent", [])
ADDRESS = "https://kaggle.invalid/v1/competitions?signature=secret"

if state.get("no_credentials"):
    print("Authentication required to call the Kaggle API.\n\nFirst, you will need a Kaggle account.")
    sys.exit(1)
if state.get("rules_not_accepted"):
    sys.exit(
        f"403 Client Error: Forbidden for url: {ADDRESS}\n\nYou don't have access to this resource.\n"
        "If this is a competition, you may need to accept its rules first at\n"
        "  https://www.kaggle.com/competitions/<competition>/rules"
    )
if state.get("down"):
    sys.exit(f"500 Server Error: Internal Server Error for url: {ADDRESS}\n\nThis is a problem on Kaggle's side")
if asked.competition != "flights":
    sys.exit(f"404 Client Error: Not Found for url: {ADDRESS}\n\nThe resource was not found.")

print("Warning: Looks like you're using an outdated `kaggle` version (installed: 2.2.5), please consider upgrading")
if asked.verb == "download":
    shutil.make_archive(str(Path(asked.path, asked.competition)), "zip", state["files"])
elif asked.verb == "submission-limits":
    print(f"Submissions today: {len(sent)}\nLifetime submissions: {len(sent)}")
    print(f"Remaining today: {state.get('limit', 5) - len(sent)}")
elif asked.verb == "submit":
    sent.append({"file": Path(asked.file).name, "message": asked.message, "pending": state.get("pending", 0)})
    print(f"Submission ref: {1000 + len(sent)}\nSuccessfully submitted to Flights", end="")
elif not sent:
    print("No submissions found")
else:
    writer = csv.writer(sys.stdout)
    writer.writerow(["ref", "fileName", "date", "description", "status", "publicScore", "privateScore"])
    for number, each in reversed(list(enumerate(sent, start=1))):
        status = "PENDING" if each["pending"] > 0 else state.get("status", "COMPLETE")
        score = f"0.7{number}000" if status == "COMPLETE" else ""
        about = [each["file"], "2027-01-05 10:00:00", each["message"], f"SubmissionStatus.{status}"]
        writer.writerow([1000 + number, *about, score, ""])
        each["pending"] -= 1
path.write_text(json.dumps(state))
