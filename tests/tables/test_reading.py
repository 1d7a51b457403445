import csv
import gzip
import io
import zipfile
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outfold.errors import OutfoldError
from outfold.tables import limits, read_side_table, read_table

CLEAN = "id,city,size\n007,Zürich,1.5\n008,Málaga,\n009,Oslo,2.5\n"
ROWS = [("007", "Zürich", "1.5"), ("008", "Málaga", None), ("009", "Oslo", "2.5")]


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "train.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "train.csv", **options)

    return read


SAME = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(train=CLEAN),
    "title": "Export; March\n\n" + CLEAN,
    "padded title": "Export,,\nBy,me,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n008", "\n\n,,\n008") + "\n\n",
    "margins": CLEAN.replace("\n", ",\n,").replace("id", ",id")[:-1],
    "separator after each row": CLEAN.replace("\n", ",\n").replace("size,", "size"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("Oslo", '"Oslo"'),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_reads_like_the_clean_file(read, content):
    table = read(content)
    assert (table.columns, table.rows()) == (["id", "city", "size"], ROWS)


CELLS = st.text("abcXYZ019 é,;|\t\"'\n.-", max_size=8).map(lambda text: f"v{text}w") | st.integers().map(str)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    rows=st.integers(2, 5).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), min_size=3, max_size=8)),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.booleans(),
)
def test_any_dialect_reads_back(tmp_path_factory, rows, separator, ending, quoting, encoding, title):
    header = [f"column {k}" for k in range(len(rows[0]))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    if ending == "\r":  # the writer quotes only the line breaks that it uses itself
        rows = [[cell.replace("\n", "") for cell in row] for row in rows]
    writer.writerows([["Export"], []] * title + [header, *rows])
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    table = read_table(path)
    assert (table.columns, table.rows()) == (header, list(map(tuple, rows)))


def test_an_inch_mark_is_no_quote(read):
    assert read('a,b\n5" nail,1\n3" bolt,2\n')["a"].to_list() == ['5" nail', '3" bolt']


def test_a_letter_far_down_decides_the_encoding(read):
    notes = []
    assert read(("a,b\n" + "x,1\n" * 50_000 + "é,2\n").encode("cp1252"), notes=notes)["a"][-1] == "é"
    assert "data.encoding" in notes[0]


def test_the_encoding_can_be_named(read):
    assert read("a,b\nŁódź,1\n".encode("cp1250"), encoding="cp1250")["a"][0] == "Łódź"


@pytest.mark.parametrize("suffix", ["parquet", "feather", "xlsx"])
def test_typed_files_give_the_same_columns_as_csv(tmp_path, suffix):
    table = pl.DataFrame(
        {
            "tiny": [1.25e-12, None, 3.5],
            "count": [1.0, None, 3.0],
            "flag": [True, False, None],
            "when": [datetime(2021, 3, 4, 5, 6, 7), None, datetime(2022, 1, 2)],
            "code": ["007", "x", None],
        }
    )
    table.write_csv(tmp_path / "plain.csv")
    {"parquet": table.write_parquet, "feather": table.write_ipc, "xlsx": table.write_excel}[suffix](
        tmp_path / f"typed.{suffix}"
    )
    typed, plain = read_side_table(tmp_path, "typed"), read_side_table(tmp_path, "plain")
    assert (typed.schema, typed.rows()) == (plain.schema, plain.rows())


REFUSED = {
    "short row": ("a,b,c\n1,2,3\n4,5\n7,8,9\n", "line 3.*2 cells"),
    "short row among quoted commas": ('a,b,c\n"1,1",2,3\n4,5\n', "line 3"),
    "long row": ('a,b\n"1\n1",2\n3,4,5\n', "line 4.*3 cells"),
    "cut in a row": ("a,b,c\n1,2,3\n4,", "line 3.*cut short"),
    "cut in a quote": ('a,b\n1,2\n3,"four', "line 3.*not closed"),
    "repeated header": ("a,b,a\n1,2,3\n", '"a" 2 times'),
    "header again": ("a,b\n1,2\na,b\n", "row 2 repeats the header"),
    "pattern as a name": ("a,^b.*$\n1,2\n", "reads as a pattern"),
    "star as a name": ("a,*\n1,2\n", "reads as a pattern"),
    "empty": ("", "empty"),
    "header only": ("a,b\n", "no rows"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    "cut zip": (zipped(train=CLEAN)[:-30], "damaged"),
    "cut parquet": (b"PAR1" + bytes(40), "damaged"),
    "two tables in a zip": (zipped(a=CLEAN, b=CLEAN), "2 tables"),
    "two encodings": (("a,b\né,1\n" + "x,1\n" * 9000).encode() + b"\xe9,2\n", "line 9003 is not UTF-8"),
    "too many columns": (",".join(map(str, range(limits.COLUMNS + 1))), "50,001 columns"),
    "huge cell": ("a,b\n" + "1,2\n" * 60 + "3," + "x" * (limits.CELL_BYTES + 1), "row 61.*limit"),
    "huge early cell": ("a,b\n3," + "x" * (limits.CELL_BYTES + 1), "line 2.*limit"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_refuses_with_the_file_and_the_place(read, content, message):
    with pytest.raises(OutfoldError, match=f"train.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(train=content)])
def test_refuses_to_unpack_past_the_limit(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10_000)
    with pytest.raises(OutfoldError, match="unpacks to more than"):
        read(pack(b"a,b\n" + b"0,0\n" * 500_000))


SALES = "shop,visits,sales\n" + "".join(f"s{row},{row % 3},{row + 0.5}\n" for row in range(20))


@pytest.mark.parametrize("last", ["Total,,200", "TOTAL:,19,", ",,200.0", "All shops,19,200"])
def test_a_row_of_totals_is_skipped_with_a_note(read, last):
    notes = []
    assert read(SALES + last, notes=notes).equals(read(SALES))
    assert notes == ["train.csv: skipped 1 row of totals at the end."]


@pytest.mark.parametrize(
    "content",
    [
        SALES + "s20,1,201\n",
        SALES.replace("s3,", "Total,") + "Total,1,7\n",
        "a,b\n1,1\n2,1\n3,2\n",
        SALES.replace("s0,0,0.5", "s0,unknown,0.5"),
        SALES.replace("s0,0,0.5", "s0,NA,NA"),
    ],
)
def test_rows_that_only_resemble_totals_or_units_stay(read, content):
    assert read(content).height == content.count("\n") - 1


def test_a_lone_column_keeps_its_header_beside_a_saved_index(read):
    assert read(",target\n0,0.5\n1,0.5\n").columns == ["", "target"]
