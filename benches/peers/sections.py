"""Sections as `flattened` in benches/src/sections.rs writes them."""

from typing import BinaryIO

import numpy as np
from scipy import sparse


def read(source: BinaryIO) -> tuple[np.ndarray, sparse.csc_matrix, bool]:
    """The coordinates, the counts and whether to normalise. Raises EOFError after the last."""

    def numbers(count: int) -> np.ndarray:
        return np.frombuffer(source.read(8 * count), "<f8").copy()

    if not len(sizes := numbers(4)):
        raise EOFError
    wells, genes, non_zeros, normalise = map(int, sizes)
    points = numbers(2 * wells).reshape(-1, 2)
    starts = np.r_[0, numbers(genes).cumsum()].astype(int)
    rows = numbers(non_zeros).astype(int)
    counts = sparse.csc_matrix((numbers(non_zeros), rows, starts), shape=(wells, genes))
    return points, counts, bool(normalise)
