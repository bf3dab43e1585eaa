"""The readers against pandas and scanpy."""

from pathlib import Path

import numpy as np
import pandas as pd

from timing import Timed, best_of, data, ours, peer, require, row, scratch


def localisations() -> Path:
    """A million rows as ThunderSTORM writes them."""
    path, rng, rows = scratch("localisations.csv"), np.random.default_rng(0), 1_000_000
    if not path.exists():
        ranges = {"x [nm]": 4e4, "y [nm]": 4e4, "sigma [nm]": 200, "intensity [photon]": 5e3}
        ranges |= {"offset [photon]": 300, "bkgstd [photon]": 30, "uncertainty [nm]": 20}
        table = {name: rng.uniform(0, most, rows).round(5) for name, most in ranges.items()}
        pd.DataFrame({"frame": np.arange(rows) // 50, **table}).to_csv(path, index=False)
    return path


def pandas_localisations(path: Path) -> Timed:
    seconds, table = best_of(lambda: pd.read_csv(path))
    return seconds, table[["x [nm]", "y [nm]"]].to_numpy().sum()


def pandas_section(path: Path) -> Timed:
    seconds, table = best_of(lambda: pd.read_csv(path, sep="\t", index_col=0))
    return seconds, table.sum().sum()


def scanpy_section(path: Path) -> Timed:
    import scanpy

    read = scanpy.read_10x_mtx if path.is_dir() else scanpy.read_10x_h5
    seconds, counts = best_of(lambda: read(path))
    return seconds, counts.X.astype(float).sum()


def compare() -> None:
    matrix = data("spatial/placenta/filtered_feature_bc_matrix")
    beads, table = data("spatial/cerebellum_slideseq.tsv.gz"), localisations()
    for work, job, path, name, read in (
        ("a million localisations", "localisations", table, "pandas", pandas_localisations),
        ("cerebellum_slideseq", "section", beads, "pandas", pandas_section),
        ("placenta's .h5", "section", matrix.with_suffix(".h5"), "scanpy", scanpy_section),
        ("placenta's mtx", "section", matrix, "scanpy", scanpy_section),
    ):
        us, them = ours(2, f"read-{job}", path), peer(2, read, path)
        require(np.allclose(us.answer, them.answer, rtol=1e-9), work)
        row(f"Reading {work}", 2, us, name, them, "same sum")
