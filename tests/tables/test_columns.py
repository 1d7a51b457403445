from datetime import date, datetime, timedelta

import polars as pl
import pytest

from outfold.config.data import DataConfig
from outfold.errors import OutfoldError
from outfold.tables import column_kinds, typed_like_ours
from outfold.tables.columns import Typist


def typed(*columns, **config):
    table = Typist(DataConfig(**config), "train.csv").typed(pl.Series(f"c{k}", v) for k, v in enumerate(columns))
    return table["c0"].to_list()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", " 3 ", "?", "None", None], [1, None, 3, None, None, None]),
        (["1.5", "inf", "1e39", "NaN", "-2e-3"], [1.5, None, None, None, -0.002]),
        (["1,5", "1,234", "2"], [1.5, 1.234, 2]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1 234,5", "1\u00a0000", "1'000"], [1234.5, 1000, 1000]),
        (["$1,200.50", "($3.00)", "−4", "5 €", "EUR 6"], [1200.5, -3, -4, 5, 6]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["e\u0301 a", "é\u00a0a"], ["é a", "é a"]),
        (["12%", "0.5"], [0.12, 0.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["Yes", "no", "N/A"], [1, 0, None]),
        (["F", "N"], ["F", "N"]),
        (["Y", "N", "T"], ["Y", "N", "T"]),
        (["TRUE", "False"], [1, 0]),
        (["0", "1", "2", "3+"], ["0", "1", "2", "3+"]),
        (["1" * 25, "1" * 24 + "2"], ["1" * 25, "1" * 24 + "2"]),
        (["1.2.10", "3.4.11"], ["1.2.10", "3.4.11"]),
        (["NA", "ZA", None], ["NA", "ZA", None]),
        ([" a", "a", "NULL"], ["a", "a", None]),
        ([*map(str, range(30)), "unknown"], [*range(30), None]),
    ],
)
def test_cells_become_values(cells, values):
    assert typed(cells) == values


def test_a_fraction_far_down_is_not_lost():
    assert typed(["1"] * 1001 + ["2.5"] + ["1"] * 1000)[1001] == 2.5


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2021-03-25", datetime(2021, 3, 25)),
        ("25/3/2021", datetime(2021, 3, 25)),
        ("3/25/21 1:05 PM", datetime(2021, 3, 25, 13, 5)),
        ("3/25/2021 12:05:09 am", datetime(2021, 3, 25, 0, 5, 9)),
        ("25.03.2021 13:05", datetime(2021, 3, 25, 13, 5)),
        ("2021/03/04", datetime(2021, 3, 4)),
        ("04-Mar-21", datetime(2021, 3, 4)),
        ("Thursday, March 4th, 2021", datetime(2021, 3, 4)),
        ("2021-03", datetime(2021, 3, 1)),
        ("Mar 2021", datetime(2021, 3, 1)),
        ("2021-03-04T05:06:07.25Z", datetime(2021, 3, 4, 5, 6, 7, 250_000)),
        ("2021-03-04 00:30:00+01:00", datetime(2021, 3, 3, 23, 30)),
        ("2021-03-04 05:00:00 EST", datetime(2021, 3, 4, 10)),
    ],
)
def test_dates_in_their_usual_spellings(cell, moment):
    assert typed([cell, "NA"]) == [moment, None]


def test_one_date_settles_the_order_for_its_column_and_the_others():
    assert typed(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    assert typed(["01/02/2024"], ["02/13/2024"]) == [datetime(2024, 1, 2)]


def test_one_number_settles_the_decimal_mark_for_the_other_columns():
    assert typed(["1,234"], ["0.5"]) == [1234]
    assert typed(["1,234"], ["0,5"]) == [1.234]
    assert typed(["1.234", "987"], ["0,5", "1"]) == [1234, 987]
    with pytest.raises(OutfoldError, match=r"data\.decimal"):
        typed(["1.234"], ["0,5"], ["0.5"])


@pytest.mark.parametrize(
    ("cells", "key", "option", "value"),
    [
        (["01/02/2024", "03/04/2024"], "date_order", "day_first", datetime(2024, 2, 1)),
        (["01/02/2024", "13/01/2024", "01/13/2024"], "date_order", "month_first", datetime(2024, 1, 2)),
        (["1,234", "5,678"], "decimal", "comma", 1.234),
    ],
)
def test_true_doubt_is_refused_with_the_key_that_settles_it(cells, key, option, value):
    with pytest.raises(OutfoldError, match=f'"c0" has "{cells[0]}".*data.{key}.*{option}'):
        typed(cells)
    assert typed(cells, **{key: option})[0] == value


def test_kinds_override_the_cells():
    assert typed(["007", "7"], kinds={"c0": "category"}) == ["007", "7"]
    assert typed(["1", "3+"], kinds={"c0": "number"}) == [1, None]
    assert typed([20210304], kinds={"c0": "date"}) == [datetime(2021, 3, 4)]
    with pytest.raises(OutfoldError, match=r"should hold dates.*data\.kinds"):
        typed(["a", "b"], kinds={"c0": "date"})


def word(number):
    return "".join("aeioulmnrt"[int(digit)] for digit in str(number)).title()


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        (lambda k: f"the {word(k)} was late again", "text"),
        (lambda k: f"{word(k)}, Mr. {word(k % 9)}", "text"),
        (lambda k: f"{word(k)} {word(k % 40)}", "code"),
        (lambda k: f"B/{k % 90}/S", "code"),
        (lambda k: f"PC {k}" if k % 4 == 0 else str(k), "code"),
        (lambda k: f"a phrase of several words {k % 5}", "category"),
        (word, "category"),
        (lambda k: f"{k * 2654435761 % 2**32:08x}", "category"),
    ],
)
def test_kinds_of_strings(cell, kind):
    assert column_kinds(pl.DataFrame({"c": list(map(cell, range(400)))}), DataConfig(), {}) == {"c": kind}


def test_known_kinds_hold_until_the_type_changes():
    rows = pl.DataFrame({"a": ["x"], "b": [1], "c": ["x"]})
    kinds = column_kinds(rows, DataConfig(kinds={"c": "code"}), {"a": "text", "b": "text", "c": "text"})
    assert kinds == {"a": "text", "b": "number", "c": "code"}
    with pytest.raises(OutfoldError, match=r'data\.kinds is "d"'):
        column_kinds(rows, DataConfig(kinds={"d": "code"}), {})


def test_the_users_columns_take_our_types():
    frame = pl.DataFrame(
        [
            pl.Series("flag", [True]),
            pl.Series("small", [3], dtype=pl.UInt8),
            pl.Series("nan", [float("nan")], dtype=pl.Float32),
            pl.Series("day", [date(2020, 1, 2)]),
            pl.Series("gap", [timedelta(minutes=1)]),
            pl.Series("level", ["007"], dtype=pl.Categorical),
            pl.Series("zone", [5]),
        ]
    )
    ours = typed_like_ours(frame, DataConfig(kinds={"zone": "category"}))
    assert ours.row(0) == (1, 3, None, datetime(2020, 1, 2), 60.0, "007", "5")
    assert ours.dtypes == [pl.Int64, pl.Int64, pl.Float64, pl.Datetime("us"), pl.Float64, pl.String, pl.String]
    with pytest.raises(OutfoldError, match='"pieces" holds List'):
        typed_like_ours(pl.DataFrame({"pieces": [["a"]]}))
