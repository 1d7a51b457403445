"""CSV and its relatives, as cells of text."""

import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import batched, islice
from typing import BinaryIO

import chardet
import polars as pl

from outfold.errors import OutfoldError
from outfold.tables import limits
from outfold.tables.header import HEAD_ROWS, header_position, named
from outfold.tables.names import counted, listed, quoted

SEPARATORS = [",", ";", "\t", "|"]
# A table has too few words to tell one-byte code pages apart: offering a second one misreads Western files.
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS = [*UNICODE, "cp1252", "cp932", "gb18030", "cp949"]
SAMPLE_BYTES = 1 << 14
HEAD_BYTES = 1 << 22
BATCH_ROWS = 20_000


def read_delimited(data: BinaryIO, file: str, encoding: str | None, notes: list[str]) -> pl.DataFrame:
    data = _as_utf8(data, file, encoding, notes)
    separator = _separator(_part(data, 0, SAMPLE_BYTES * 4), file)
    head = list(islice(_rows(data, separator, file), HEAD_ROWS))
    position = header_position([row for _, row in head], file, notes)
    header = head[position][1]
    limits.check_width(file, len(header))
    table = _read_regular(data, separator, len(header)) if position == 0 else None
    if table is None:
        table = _read_by_line(islice(_rows(data, separator, file), position + 1, None), len(header), file)
    return named(table, header, file)


def _part(data: BinaryIO, start: int = 0, size: int = -1) -> bytes:
    data.seek(start)
    return data.read(size)


def _blocks(data: BinaryIO) -> Iterator[bytes]:
    data.seek(0)
    return iter(partial(data.read, SAMPLE_BYTES), b"")


def _as_utf8(data: BinaryIO, file: str, encoding: str | None, notes: list[str]) -> BinaryIO:
    remedy = "save it as UTF-8, or set data.encoding in params.yaml"
    if encoding is None:
        encoding = chardet.detect(_telling_sample(data), include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise OutfoldError(f"{file} is not text in a known encoding; {remedy}.")
        if encoding.lower() not in UNICODE:
            notes.append(f"{file}: read as {encoding}; if letters look wrong, set data.encoding.")
    if encoding.lower().startswith(("ascii", "utf-8")):
        return data
    try:
        return io.BytesIO(_part(data).decode(encoding).encode())
    except (UnicodeError, LookupError) as fault:
        raise OutfoldError(f"{file} cannot be read as {encoding} ({fault}); {remedy}.") from fault


def _telling_sample(data: BinaryIO) -> bytes:
    """The first block that is not plain ASCII, cut where no encoding is inside a character."""
    first = next((number for number, block in enumerate(_blocks(data)) if not block.isascii()), 0)
    sample = _part(data, first * SAMPLE_BYTES, HEAD_BYTES)
    ends = range(SAMPLE_BYTES, len(sample), 4)
    return sample[: next((at for at in ends if min(sample[at - 1 : at + 1]) < ord("0")), None)]


def _separator(head: bytes, file: str) -> str:
    lines = head.splitlines()[:25]
    sample = b"\n".join(lines[:-1] if len(lines) > 2 else lines).decode("utf-8-sig", "replace")
    present = [separator for separator in SEPARATORS if separator in sample]
    if len(present) < 2:  # nothing to choose between, and importing the detector takes 0.2 s
        return (present or SEPARATORS)[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None:
        raise OutfoldError(f"{file}: the separator could be any of {listed(present)}; save it with commas.")
    return dialect.delimiter or ","  # a single column has none


def _rows(data: BinaryIO, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    csv.field_size_limit(limits.CELL_BYTES)
    data.seek(0)
    text = io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            "".join(row).encode()
            yield line, row
            line = reader.line_num + 1
    except csv.Error as fault:
        raise OutfoldError(
            f"{file}, line {line}: {fault}. A quote is not closed, or the file is cut short; mend or download it again."
        ) from fault
    except UnicodeEncodeError as fault:
        raise OutfoldError(f"{file}, line {line} is not UTF-8 like the lines before; save it as UTF-8.") from fault
    finally:
        if not data.closed:
            text.detach()  # or it would close the file


def _read_regular(data: BinaryIO, separator: str, width: int) -> pl.DataFrame | None:
    """The fast way, or None unless every line is plainly a row of `width` cells."""
    first_line = _part(data, 0, HEAD_BYTES).partition(b"\n")[0]
    if b"\r" in first_line[:-1] or f"{separator} ".encode() in first_line:
        return None
    try:
        data.seek(0)
        table = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if table.width != width:
        return None
    if table.to_series(width - 1).has_nulls():
        # polars pads short rows without a word; then the file has fewer separators than its rows need.
        ending = _part(data, max(0, data.seek(0, io.SEEK_END) - 100))
        table = table[: table.height - max(0, ending[len(ending.rstrip(b"\r\n")) :].count(b"\n") - 1)]
        cells = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).cast(pl.Int64).sum())
        within_cells = table.select(cells).item() if any(b'"' in block for block in _blocks(data)) else 0
        separators = sum(block.count(separator.encode()) for block in _blocks(data))
        if separators - within_cells != table.height * (width - 1):
            return None
    return table[1:]


def _read_by_line(rows: Iterator[tuple[int, list[str]]], width: int, file: str) -> pl.DataFrame:
    schema = {str(index): pl.String for index in range(width)}
    batches = [pl.DataFrame(schema=schema)]
    for batch in batched(_whole_rows(rows, width, file), BATCH_ROWS, strict=False):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row").select(pl.all().replace("", None)))
    return pl.concat(batches)


def _whole_rows(rows: Iterator[tuple[int, list[str]]], width: int, file: str) -> Iterator[list[str]]:
    expected = None
    for line, row in rows:
        if not any(map(str.strip, row)):
            continue
        # Some programs end every row but the header with a separator.
        expected = expected or (width + 1 if row[width:] == [""] else width)
        if len(row) != expected or any(row[width:]):
            cause = "the file may be cut short" if len(row) < expected else "a cell with a separator needs quotes"
            raise OutfoldError(
                f"{file}, line {line} (starting {quoted(row[0])}) has {counted(len(row), 'cell')} where the header "
                f"has {width}; {cause}. Mend the line, or download the file again."
            )
        yield row[:width]
