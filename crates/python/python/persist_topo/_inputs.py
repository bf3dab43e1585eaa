"""Arrays, tables and AnnData objects as the readers take them. Every choice is the readers'."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

# Rows that are read together from a matrix that is stored column by column.
FORTRAN_ROWS = 256


class Source:
    """A column or array, be it in memory or on disk, of which a part at a time is converted."""

    def __init__(self, array: Any) -> None:
        if isinstance(array, pd.Series | pd.Index):
            array = array.to_numpy() if isinstance(array.dtype, np.dtype) else array.array
        self._array = array
        self.shape: tuple[int, ...] = array.shape
        kind = array.dtype.kind
        if kind == "O" and len(self.shape) > 1:
            kind = "f"
        self.kind = "real" if kind in "fb" else "integer" if kind in "iu" else "text"
        self.chunks: tuple[int, ...] = getattr(array, "chunks", None) or ()
        if isinstance(array, np.ndarray) and np.isfortran(array):
            self.chunks = (FORTRAN_ROWS,)

    def numbers(self, ranges: list[tuple[int, int]]) -> np.ndarray:
        slices = tuple(slice(*bounds) for bounds in ranges)
        part = self._array[slices[0] if len(slices) == 1 else slices]
        if isinstance(part, pd.api.extensions.ExtensionArray):
            part = part.to_numpy(np.float64, na_value=np.nan)
        part = (
            np.ma.filled(part.astype(np.float64), np.nan) if np.ma.isMA(part) else np.asarray(part)
        )
        if part.dtype == object:
            part = np.where(pd.isna(part), np.nan, part).astype(np.float64)
        # A dtype that states its byte order, as h5py's do, would give a buffer of another format.
        return part.astype(np.float64, order="C", casting="same_kind", copy=False).ravel().view("d")

    def labels(self) -> tuple[list[str], np.ndarray]:
        values = self._array
        if isinstance(values, np.ndarray):
            values = values.astype(values.dtype.newbyteorder("="), copy=False).ravel()
        codes, distinct = pd.factorize(values)
        # Flags are 0 and 1, as in a file. A missing value has the code -1.
        names = [str(int(one) if isinstance(one, bool) else one) for one in distinct.tolist()]
        return ["", *names], (codes + 1).astype(np.uint32)


def columns(frame: pd.DataFrame) -> list[tuple[str, Source]]:
    return [(str(name), Source(column)) for name, column in frame.items()]


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")


def _frame_values(frame: Any) -> Any:
    """A sparse matrix if every column is sparse and leaves out only zeros or missing values."""
    fills = [getattr(dtype, "fill_value", 1) for dtype in frame.dtypes]
    if frame.size and all(pd.isna(fill) or fill == 0 for fill in fills):
        return frame.sparse.to_coo()
    return frame.to_numpy()


class Parts:
    """The parts of an AnnData object, each under its path in an .h5ad file."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.arrays: list[tuple[str, Source]] = []
        self.frames: list[tuple[str, Source, list[tuple[str, Source]]]] = []
        self.sparse: list[tuple[str, str, tuple[int, int], list[Source]]] = []

    def add_frame(self, path: str, frame: pd.DataFrame) -> None:
        self.frames.append((path, Source(frame.index.to_flat_index()), columns(frame)))

    def add_matrix(self, path: str, matrix: Any) -> None:
        if hasattr(matrix, "compute"):  # Dask
            matrix = matrix.compute()
        if isinstance(matrix, pd.DataFrame):
            matrix = _frame_values(matrix)
        if is_sparse(matrix):
            matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
            stored = [matrix.indptr, matrix.indices[: matrix.nnz], matrix.data[: matrix.nnz]]
        elif hasattr(matrix, "group"):  # A sparse matrix of a backed object
            stored = [matrix.group[name] for name in ("indptr", "indices", "data")]
        else:
            self.arrays.append((path, Source(matrix)))
            return
        self.sparse.append((path, matrix.format, matrix.shape, [Source(one) for one in stored]))

    def add_points(self, path: str, points: Any) -> None:
        if isinstance(points, pd.DataFrame):
            self.add_frame(path, points)
        elif isinstance(points, np.ndarray):
            self.arrays.append((path, Source(points)))

    def add_nested(self, path: str, value: Any) -> None:
        if isinstance(value, Mapping):
            for key, member in value.items():
                self.add_nested(f"{path}/{key}", member)
        elif isinstance(value, str | int | float | np.generic | np.ndarray):
            self.arrays.append((path, Source(np.asarray(value))))


def anndata_parts(adata: Any) -> Parts:
    parts = Parts("AnnData")
    parts.add_frame("obs", adata.obs)
    parts.add_frame("var", adata.var)
    if (matrix := adata.X) is not None:
        parts.add_matrix("X", matrix)
    if adata.raw is not None:
        parts.add_frame("raw/var", adata.raw.var)
        parts.add_matrix("raw/X", adata.raw.X)
    for name, matrix in adata.layers.items():
        if name is not None:
            parts.add_matrix(f"layers/{name}", matrix)
    for name, points in adata.obsm.items():
        parts.add_points(f"obsm/{name}", points)
    for name in ("spatial", "spatialdata_attrs"):
        parts.add_nested(f"uns/{name}", adata.uns.get(name))
    return parts


def has_moved(labels: pd.Index, others: pd.Index) -> bool:
    """Whether a label that two equally long indexes share is in different places."""
    own, theirs = (index.to_flat_index().astype(object) for index in (labels, others))
    return not own.equals(theirs) and bool((own.isin(theirs) & (own != theirs)).any())


def array_parts(coordinates: Any, values: Any, annotations: pd.DataFrame) -> Parts:
    """A section as an AnnData object would hold it."""
    if not isinstance(coordinates, pd.DataFrame):
        coordinates = np.asarray(coordinates)
    if not hasattr(values, "shape"):
        values = np.asarray(values)
    if coordinates.ndim != 2 or coordinates.shape[1] not in (2, 3):
        raise ValueError(
            f"coordinates have 2 or 3 columns, but these have shape {coordinates.shape}"
        )
    if len(values.shape) != 2:
        raise ValueError(f"the values are wells x features, but have shape {values.shape}")
    tables = [values, coordinates, annotations] if annotations.shape[1] else [values, coordinates]
    if len(rows := {table.shape[0] for table in tables}) > 1:
        raise ValueError(f"each table needs a row for each well, but they have {sorted(rows)} rows")
    indexes = [table.index for table in tables if isinstance(table, pd.DataFrame)]
    wells = indexes[0] if indexes else pd.RangeIndex(len(coordinates))
    if any(has_moved(wells, other) for other in indexes):
        raise ValueError("the tables list the same wells in different orders; sort them alike")

    parts = Parts("arrays")
    obs = annotations.set_axis(wells) if annotations.shape[1] else pd.DataFrame(index=wells)
    parts.add_frame("obs", obs)
    names = values.columns if isinstance(values, pd.DataFrame) else range(values.shape[1])
    parts.add_frame("var", pd.DataFrame(index=names))
    parts.add_matrix("X", values)
    parts.add_points("obsm/spatial", coordinates)
    return parts
