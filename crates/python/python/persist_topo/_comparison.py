"""Differences between groups of results."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Unpack

import pandas as pd

from . import _native
from ._calls import Run, keywords
from ._options import RunOptions
from ._results import Result


def compare(
    results: Sequence[Result] | Mapping[Any, Result],
    groups: Collection[Any],
    *,
    replicate: Collection[Any] | None = None,
    pair: Collection[Any] | None = None,
    batch: Collection[Any] | None = None,
    quantity: Literal["effect", "coss"] | None = None,
    min_wells: int | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Compare groups of sections or of fields, as `persist-topo compare` does.

    Parameters
    ----------
    results
        Those of `coss(..., return_result=True)`, or those of `cluster` or `topology`. In a dict,
        the keys name them.
    groups, replicate, pair, batch
        The columns of a sample sheet. Each is a list in the order of `results`, or a dict or Series
        with the keys of `results`.
    quantity, min_wells
        For sections: what to compare, and the fewest wells of each that must express a feature.

    Returns
    -------
    A result with the table `differences` for sections, and `conditions` and `tests` for fields.
    """
    named = dict(results) if isinstance(results, Mapping) else dict(enumerate(results))
    if not all(isinstance(result, Result) for result in named.values()):
        raise TypeError("compare takes results; coss gives one with return_result=True")
    if len(set(named.values())) < len(named):
        raise ValueError("a result is listed twice")

    def cells(column: Any) -> list[Any]:
        if column is None:
            return [None] * len(named)
        is_keyed = isinstance(column, pd.Series) and isinstance(results, Mapping)
        if is_keyed or isinstance(column, Mapping):
            column = [column.get(name) for name in named]
        if isinstance(column, str) or len(column) != len(named):
            raise ValueError(f"each column of the design needs {len(named)} values, one a result")
        return ["" if pd.isna(cell) else str(cell) for cell in column]

    rows = zip(named, *map(cells, (groups, replicate, pair, batch)), strict=True)
    design = [(str(name), group or "", optional) for name, group, *optional in rows]
    with Run("compare", options) as run:
        words = keywords({"quantity": quantity, "min_wells": min_wells})
        found = _native.compare([result._found for result in named.values()], design, words, run)
    return Result(found, run)
