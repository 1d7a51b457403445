import numpy as np
import polars as pl
import pytest

from outfold.errors import OutfoldError

SHOPS = {
    "train": "id,shop,day,y\n1,007,2020-01-10,0\n2,x,2020-01-20,1\n3,007,2020-01-01,0\n",
    "test": "id,shop,day\n4,007,2020-01-30\n5,,2020-01-30\n",
    "sales": "shop,sale,sold,amount\n007,1,2020-01-05,10\n007,2,2020-01-10,30\n007,3,2020-01-06,\n7,4,2020-01-01,99\n",
}


def test_a_table_with_a_row_for_each_key_is_joined(load):
    config = {"tables": {"info": {"keys": {"shop": "code"}}}}
    competition = load(config=config, info="code,town,y\nx,Oslo,1\n007,Lima,0\n,Rome,0\n", **SHOPS)
    assert competition.rows["info_town"].to_list() == ["Lima", "Oslo", "Lima", "Lima", None]
    assert competition.kinds["info_town"] == "category"
    assert "info_y" not in competition.rows.columns


def test_many_rows_are_summarised(load):
    visits = "shop,length,by\n007,1,b\n007,,a\n007,5,b\nx,2,c\n"
    rows = load(config={"tables": {"visits": {"keys": "shop"}}}, visits=visits, **SHOPS).rows
    assert rows.select(pl.selectors.starts_with("visits_")).row(0, named=True) == {
        "visits_count": 3,
        "visits_length_mean": 3,
        "visits_length_min": 1,
        "visits_length_max": 5,
        "visits_by_commonest": "b",
        "visits_by_count": 2,
    }


def test_by_default_only_earlier_rows_count(load):
    rows = load(config={"tables": {"sales": {"keys": ["shop"]}}}, **SHOPS).rows
    assert rows["sales_count"].to_list() == [2, 0, 0, 3, 0]
    assert rows["sales_amount_mean"].to_list() == [10, None, None, 20, None]
    assert rows["sales_age"][0] == 4 * 86_400


def test_a_second_hop_is_known_only_once_it_and_its_parent_are(load):
    tables = {
        "refunds": {"parent": "sales", "keys": ["sale"], "time": "paid", "summaries": ["sum"]},
        "sales": {"keys": ["shop"]},
    }
    refunds = "sale,paid,value\n1,2020-01-06,1\n1,2020-01-15,10\n2,2020-01-02,100\n4,2020-01-02,1000\n"
    rows = load(config={"tables": tables}, refunds=refunds, **SHOPS).rows
    assert rows["refunds_value_sum"].to_list() == [1, None, None, 111, None]


def test_summaries_agree_with_a_filter_for_each_row(load):
    random = np.random.default_rng(0)
    main, log = (
        pl.DataFrame(random.integers(0, [3, 2, 30, 100], (n, 4)), ["a", "b", "t", "v"], orient="row") for n in (40, 90)
    )
    main = main.with_row_index("id").with_columns(y=pl.col("v") % 2)
    rows = load(
        config={"time": "t", "tables": {"log": {"keys": ["a", "b"], "time": "t"}}},
        train=main[:30].write_csv(),
        test=main[30:].drop("y").write_csv(),
        sample_submission=None,
        log=log.write_csv(),
    ).rows
    for row in rows.iter_rows(named=True):
        past = log.filter(pl.col("t") < row["t"], a=row["a"], b=row["b"])["v"]
        assert (row["log_count"], row["log_v_max"]) == (len(past), past.max())
        assert row["log_v_mean"] == pytest.approx(past.mean())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"keys": ["shops"]}, r'data\.tables\.sales\.keys is "shops".*did you mean shop'),
        ({}, "keys is empty"),
        ({"keys": ["shop"], "file": "sails.csv"}, r"did you mean sales\.csv"),
        ({"keys": ["shop"], "parent": "sales"}, "circle"),
        ({"keys": ["shop"], "time": "amount"}, "cannot be compared"),
        ({"keys": {"id": "amount"}}, "matches no row"),
    ],
)
def test_a_wrong_setting_is_named(load, table, message):
    with pytest.raises(OutfoldError, match=message):
        load(config={"tables": {"sales": table}}, **SHOPS)
