"""Localisation microscopy."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import _native
from ._calls import Run, keywords
from ._inputs import Source, columns
from ._options import ClusterOptions, TopologyOptions
from ._results import FieldResult


def cluster(detections: pd.DataFrame | ArrayLike, **options: Unpack[ClusterOptions]) -> FieldResult:
    """Cluster detections and measure the clusters, as `persist-topo cluster` does.

    Parameters
    ----------
    detections
        An array with 2 or 3 columns, or a DataFrame or record array whose columns and units are
        recognised as a file's are: `x [nm]`, `position_x`, `uncertainty`, `frame` and so on.
    **options
        The command's options, listed in `ClusterOptions`. With none, the scale is chosen from the
        field. `radius=20, prominence=10` is ToMATo at that setting, and
        `method="dbscan", radius=25, min_points=10` is DBSCAN. `unit="nm"` states an array's unit.

    Returns
    -------
    A result with `labels` for the input's rows, and `tables` such as `clusters`.

    Raises
    ------
    ValueError
        If the input or an option is invalid or ambiguous. Messages count rows from 1.
    """
    return _analyse("cluster", detections, options, ClusterOptions)


def topology(
    detections: pd.DataFrame | ArrayLike, **options: Unpack[TopologyOptions]
) -> FieldResult:
    """Cluster detections, then tell rings and shells from filled clusters and count their holes.

    It takes what `cluster` does, and the further options in `TopologyOptions`, such as
    `persistence` and `replicates`. `group_by` takes the clusters from a column.

    The table `clusters` gains `holes`, `voids` and their consensus, and `bars` holds the diagrams.
    """
    return _analyse("topology", detections, options, TopologyOptions)


def _analyse(command: str, detections: Any, options: Mapping[str, Any], known: type) -> FieldResult:
    with Run(command, options, known) as run:
        if isinstance(detections, pd.DataFrame):
            name, index, table = "DataFrame", detections.index, columns(detections)
        else:
            array = np.asanyarray(detections) if np.ma.isMA(detections) else np.asarray(detections)
            name, table = "array", _array_columns(array)
            index = pd.RangeIndex(len(array))
        found = _native.field(command, name, table, keywords(options), run)
    result = FieldResult(found, run)
    result._index = index
    return result


def _array_columns(array: np.ndarray) -> list[tuple[str, Source]]:
    if array.dtype.names and array.ndim == 1:
        return [(name, Source(array[name])) for name in array.dtype.names]
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise ValueError(f"an array of detections has 2 or 3 columns, not the shape {array.shape}")
    return [(axis, Source(values)) for axis, values in zip("xyz", array.T, strict=False)]
