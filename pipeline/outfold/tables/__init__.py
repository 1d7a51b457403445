"""Files in, column kinds, id and targets, submission out."""

from outfold.tables.checking import check_submission
from outfold.tables.columns import typed_like_ours
from outfold.tables.competition import Competition, load_competition
from outfold.tables.form import SubmissionForm, write_submission
from outfold.tables.kinds import column_kinds
from outfold.tables.reading import read_table, table_of_frame
from outfold.tables.side import read_side_table
from outfold.tables.source import Files, copy_source, find_files

__all__ = [
    "Competition",
    "Files",
    "SubmissionForm",
    "check_submission",
    "column_kinds",
    "copy_source",
    "find_files",
    "load_competition",
    "read_side_table",
    "read_table",
    "table_of_frame",
    "typed_like_ours",
    "write_submission",
]
