"""Vietoris-Rips homology."""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._calls import Run, whole_number
from ._inputs import Source, is_sparse
from ._options import RunOptions
from ._results import to_array


def rips(
    data: Any,
    max_dim: int = 1,
    max_scale: float = math.inf,
    *,
    distance_matrix: bool | None = None,
    memory_limit: int | None = None,
    **options: Unpack[RunOptions],
) -> list[NDArray[np.float64]]:
    """Compute Vietoris-Rips persistence diagrams, as `persist-topo rips` does.

    Parameters
    ----------
    data
        Points, one to a row; or a square matrix of distances. In a SciPy sparse matrix, pairs with
        no stored distance are never joined.
    max_dim
        The highest dimension of homology, at most 2.
    max_scale
        The longest edge. Bars that are still open there have the death `inf`.
    distance_matrix
        Whether `data` holds distances. Points that look like distances need `False`.
    memory_limit
        Refuse a run that needs more megabytes than this; 8,192 by default.

    Returns
    -------
    For each dimension, an array of births and deaths, like `ripser(...)["dgms"]`.
    """
    with Run("rips", options) as run:
        form = {None: None, True: "distance", False: "points"}[distance_matrix]
        if is_sparse(data):
            if not distance_matrix or data.shape[0] != data.shape[-1]:
                raise ValueError("a sparse matrix must be square, with distance_matrix=True")
            pairs, last = data.tocsr().tocoo(), data.shape[0] - 1
            # The last point is paired with itself, as it may have no edge to show that it exists.
            edges = [
                np.append(pairs.row, last),
                np.append(pairs.col, last),
                np.append(pairs.data, 0),
            ]
            data, form = np.column_stack(edges), "sparse"
        limit = None if memory_limit is None else whole_number("memory_limit", memory_limit)
        max_dim = whole_number("max_dim", max_dim, most=2)
        table = _native.rips(Source(np.asarray(data)), form, max_dim, max_scale, limit, run)
    bars = {name: to_array(column) for name, column in table}
    ends = np.column_stack([bars["birth"], bars["death"]])
    return [ends[bars["dim"] == dim] for dim in range(max_dim + 1)]
