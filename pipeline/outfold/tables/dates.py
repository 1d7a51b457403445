"""Dates and times as people write them. Those with a zone become UTC."""

import polars as pl

from outfold.tables.cells import Reading

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:length]: str(number) for number, name in enumerate(MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONE_HOURS |= {"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M"]
DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?<mark>[-/., ]) ?"
    r"(?<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]{1,2}(?<c>\d{1,4})"
    r"(?:(?:t|,? +)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<half>am|pm)?)?"
    rf" ?(?:z|utc|gmt|(?<zone>{'|'.join(ZONE_HOURS)}))?"
    r"(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?(?: utc)?$"
)


def read_iso_dates(cells: pl.Series, sample: pl.Series) -> pl.Series | None:
    """The fast way, for a column in one of the commonest formats."""
    if sample.str.contains(r"^\d{4}-").all():
        for spelling in ISO_FORMATS:
            if not sample.str.to_datetime(spelling, strict=False).has_nulls():
                dates = cells.str.to_datetime(spelling, time_unit="us", strict=False)
                return dates if dates.null_count() == cells.null_count() else None
    return None


def read_dates(cells: pl.Series) -> Reading:
    text = (
        cells.str.to_lowercase()
        .str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "${1}-${2}-${3}")
        .str.replace(r"^((?:19|20)\d\d[-/]\d\d)$", "${1}-01")
        .str.replace(r"^([a-z]{3,9}[- ]\d{4})$", "01 ${1}")
    )
    parts = text.str.extract_groups(DATE).struct.unnest()
    a, b, c = (pl.col(name).replace(MONTHS).cast(pl.Int32, strict=False) for name in "abc")
    a_named, b_named = (pl.col(name).str.contains("[a-z]") for name in "ab")
    a_digits, b_digits, c_digits = (pl.col(name).str.len_bytes() for name in "abc")
    year_first = (a_digits == 4) & ~a_named
    # 1.2.10 and 3-4-15 are versions and codes more often than dates.
    short_year = (c_digits == 2) & ((pl.col("mark") == "/") | (a_digits + b_digits >= 4))
    year = pl.when(c_digits == 4).then(c).when(short_year).then(c + pl.when(c < 69).then(2000).otherwise(1900))

    def moment(day_first: bool) -> pl.Expr:
        day_leads = b_named | (~a_named & day_first)
        fields = pl.when(year_first).then(pl.format("{}-{}-{}", a, b, c))
        fields = fields.when(day_leads).then(pl.format("{}-{}-{}", year, b, a))  # type: ignore[assignment]
        day = fields.otherwise(pl.format("{}-{}-{}", year, a, b))
        return day.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False) + _time_of_day()

    return Reading("date_order", parts.select(day_first=moment(True), month_first=moment(False)).to_dict())


def _time_of_day() -> pl.Expr:
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm"))
    offset = (hours * 60 + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    offset += pl.col("zone").replace_strict(ZONE_HOURS, default=0, return_dtype=pl.Int32) * 60
    seconds = (hour * 60 + minute - offset) * 60 + second
    return pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
