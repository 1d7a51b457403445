"""Any supported file as a table. Text files give cells of text; typed files keep their numbers and dates."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import polars as pl

from outfold.errors import OutfoldError
from outfold.tables import limits
from outfold.tables.delimited import read_delimited
from outfold.tables.header import HEAD_ROWS, header_position, named
from outfold.tables.names import counted, listed, quoted
from outfold.tables.stray_rows import without_stray_rows

PACKED = (".gz", ".zip")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".parquet", ".pq", ".feather", ".ftr", ".arrow", ".xlsx", ".xlsm", ".xls")
# What the standard library raises for a cut, corrupt, encrypted or strangely compressed archive.
DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


def is_table(name: str) -> bool:
    return name.lower().endswith(SUFFIXES + PACKED) and not name.startswith((".", "~$"))


def table_stem(name: str) -> str:
    while name.lower().endswith(SUFFIXES + PACKED):
        name = name.rpartition(".")[0]
    return name


def read_table(path: Path, encoding: str | None = None, notes: list[str] | None = None) -> pl.DataFrame:
    """Without title, units, totals or blank rows, an empty cell being null. What was left out is added to `notes`."""
    notes = [] if notes is None else notes
    try:
        # A plain CSV stays on disk, where polars maps it; a copy in memory would cost half as much time again.
        with path.open("rb") as file:
            data = _unpacked(file, path.name)
            size = data.seek(0, io.SEEK_END)
            reader = next((read for magic, read in READERS.items() if _starts_with(data, magic)), None)
            table = (
                reader(data.read(), path.name, notes) if reader else read_delimited(data, path.name, encoding, notes)
            )
    except (*DAMAGED, pl.exceptions.PolarsError) as fault:
        reason = str(fault).partition("\n")[0]
        raise OutfoldError(f"{path.name} is damaged or cut short ({reason}); download it again.") from fault
    except OSError as fault:
        raise OutfoldError(f"{path} cannot be read ({fault.strerror or fault}); check the file.") from fault
    if table.is_empty():
        raise OutfoldError(f"{path.name} has no rows; download it again.")
    for column in table:
        if re.fullmatch(r"\*|\^.*\$", column.name, re.DOTALL):  # polars would take it for a choice of columns
            raise OutfoldError(f"{path.name}: the column name {quoted(column.name)} reads as a pattern; rename it.")
    if size > limits.CELL_BYTES:
        _check_cells(table, path.name)
    return without_stray_rows(table, path.name, notes)


def table_of_frame(name: str, frame: Any) -> pl.DataFrame:
    """A polars or pandas frame, which is left as it is, as a table that can be written to a file."""
    if not hasattr(frame, "columns") or isinstance(frame, pl.LazyFrame):
        raise OutfoldError(f"{name} is a {type(frame).__name__}; give a polars or pandas DataFrame.")
    if not isinstance(frame, pl.DataFrame) and all(level is not None for level in frame.index.names):
        frame = frame.reset_index()  # a named index is a column, as after read_csv(index_col="id")
    header = [str(column) for column in frame.columns]
    if not isinstance(frame, pl.DataFrame):
        frame = frame.set_axis([str(position) for position in range(len(header))], axis=1)
        # Arrow refuses a column that mixes numbers and text.
        mixed = {column: "string" for column, dtype in frame.dtypes.items() if dtype == "object"}
        frame = pl.from_pandas(frame.astype(mixed))
    if frame.is_empty():
        raise OutfoldError(f"{name} has no rows.")
    return named(frame, header, name)


def _check_cells(table: pl.DataFrame, file: str) -> None:
    for longest in table.select(pl.col(pl.String).str.len_bytes().max()):
        if (longest.item() or 0) > limits.CELL_BYTES:
            row = (table[longest.name].str.len_bytes() > limits.CELL_BYTES).arg_true()[0] + 1
            raise OutfoldError(
                f"{file}: row {row} of column {quoted(longest.name)} is longer than the limit of "
                f"{limits.CELL_BYTES:,} bytes a cell; shorten it, or look for a quote that is never closed."
            )


def _starts_with(data: BinaryIO, magic: bytes) -> bool:
    """Leaves the file at its start."""
    data.seek(0)
    first = data.read(len(magic))
    data.seek(0)
    return first == magic


def _unpacked(data: BinaryIO, file: str) -> BinaryIO:
    size = data.seek(0, io.SEEK_END)
    if _starts_with(data, b"\x1f\x8b"):
        # gzip declares no size that could be trusted, so the limit is checked on the way.
        whole = io.BytesIO()
        with gzip.open(data) as stream:
            while whole.write(stream.read(1 << 24)):
                limits.check_unpacked(file, size, whole.tell())
        return whole
    if not _starts_with(data, b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(data) as archive:
        limits.check_unpacked(file, size, sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" in archive.namelist():
            return data
        tables = [name for name in archive.namelist() if is_table(PurePosixPath(name).name)]
        if len(tables) != 1:
            raise OutfoldError(f"{file} holds {counted(len(tables), 'table')} ({listed(tables)}); unpack it.")
        return io.BytesIO(archive.read(tables[0]))


def _typed_reader(read: Callable[[bytes], pl.DataFrame]) -> Callable[[bytes, str, list[str]], pl.DataFrame]:
    def reader(data: bytes, file: str, notes: list[str]) -> pl.DataFrame:
        table = read(data)
        return named(table, table.columns, file)

    return reader


def _read_excel(data: bytes, file: str, notes: list[str]) -> pl.DataFrame:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        text = book.load_sheet(0, header_row=None, skip_rows=0, dtypes="string").to_polars()
        head = [[cell or "" for cell in row] for row in text.head(HEAD_ROWS).rows()]
        position = header_position(head, file, notes)
        # As text, a number is cut to nine decimals, so columns of numbers are read again as such.
        typed = book.load_sheet(0, header_row=None, skip_rows=position + 1, schema_sample_rows=None).to_polars()
    except fastexcel.FastExcelError as fault:
        raise OutfoldError(f"{file} is not a readable workbook ({fault}); save it again, or as CSV.") from fault
    if len(book.sheet_names) > 1:
        notes.append(f"{file}: read the first of {len(book.sheet_names)} sheets, {quoted(book.sheet_names[0])}.")
    columns = [
        numbers if numbers.dtype.is_numeric() and numbers.count() == cells.count() else cells
        for cells, numbers in zip(text[position + 1 :], typed, strict=True)
    ]
    return named(pl.DataFrame(columns), head[position], file)


# By their first bytes, since a suffix may be wrong or hidden by packing.
READERS = {
    b"PAR1": _typed_reader(pl.read_parquet),
    b"ARROW1": _typed_reader(pl.read_ipc),
    b"PK\x03\x04": _read_excel,
    b"\xd0\xcf\x11\xe0": _read_excel,
}
