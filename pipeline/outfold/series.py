"""A forecast's rows as series, such as one for each shop and product."""

from dataclasses import dataclass

import numpy as np

from outfold.prepared import Prepared
from outfold.validation.future import timeline

# A key makes series if it parts rows of one time, and its series still have rows at this share of the times.
LEAST_COVER = 0.4
LEAST_PARTING = 1.1


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """Each array has the train rows, then the test rows."""

    codes: np.ndarray
    times: np.ndarray  # since the first; days if `dated`
    dated: bool


def find_series(prepared: Prepared) -> Series | None:
    """None unless numbers are to be predicted for the future."""
    from outfold_features.codes import combine_codes, key_codes

    if prepared.time is None or prepared.truth.task.kind != "regression":
        return None
    rows = prepared.rows
    line = timeline(rows[prepared.time], len(rows))
    moments = key_codes(rows, [prepared.time])
    keys = [
        key_codes(rows, [name])
        for name, kind in prepared.kinds.items()
        if name not in (prepared.id, prepared.time, *prepared.unused) and kind != "date"
        if not rows[name].dtype.is_float()
    ]
    series, cells = (np.zeros(len(rows), np.intp), 1), moments[1]
    # Those of many levels go first, so that a promotion's flag comes when there is nothing left to part.
    for key in sorted(keys, key=lambda key: -key[1]):
        finer = combine_codes(*series, *key)
        filled = combine_codes(*finer, *moments)[1]
        if filled >= max(LEAST_PARTING * cells, LEAST_COVER * finer[1] * moments[1]):
            series, cells = finer, filled
    return Series(codes=series[0], times=np.nan_to_num(line.train - np.nanmin(line.train)), dated=line.is_date)
