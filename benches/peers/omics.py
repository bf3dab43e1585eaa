"""Spatial genes against scanpy's Moran's I, scBSP, FlashS and the authors' persist-spatial."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, spatial, stats

import sections
from timing import Measured, Timed, best_of, command_line, data, ours, peer, require, row, scratch


def _section(folder: Path) -> tuple[np.ndarray, sparse.csr_matrix]:
    if folder.is_file():
        with folder.open("rb") as file:
            points, counts, _ = sections.read(file)
        return points, counts.tocsr()

    import scanpy

    counts = scanpy.read_10x_mtx(folder / "filtered_feature_bc_matrix")
    spots = pd.read_csv(folder / "spatial/tissue_positions.csv", index_col=0).loc[counts.obs_names]
    return np.c_[spots.array_col / 2, spots.array_row * np.sqrt(3) / 2], counts.X.tocsr()


def morans_i(folder: Path) -> Timed:
    """The statistic alone: the graph, the normalisation and the compiling are not timed."""
    import scanpy

    points, counts = _section(folder)
    pairs = spatial.KDTree(points).query_pairs(1.1, output_type="ndarray").T
    graph = sparse.coo_matrix((np.ones(pairs.shape[1]), pairs), shape=(len(points),) * 2)
    graph = (graph + graph.T).tocsr()
    totals = np.asarray(counts.sum(axis=1)).ravel()
    values = (sparse.diags(np.median(totals) / np.maximum(totals, 1)) @ counts).log1p().T.tocsr()
    scanpy.metrics.morans_i(graph, values[:200])
    return best_of(lambda: scanpy.metrics.morans_i(graph, values))


def scbsp(folder: Path) -> Timed:
    from scbsp import granp

    points, counts = _section(folder)
    seconds, found = best_of(lambda: granp(points, counts))
    return seconds, 1 - found.p_values.to_numpy()


def flashs(folder: Path) -> Timed:
    from flashs import FlashS

    points, counts = _section(folder)
    FlashS().fit(points).test(counts[:, :20])
    seconds, found = best_of(lambda: FlashS().fit(points).test(counts))
    return seconds, found.effect_size


def persist_spatial(table: pd.DataFrame) -> Timed:
    from persist_spatial.compute_persistence import run_persistence

    seconds, metrics = best_of(lambda: run_persistence(table))
    return seconds, metrics.set_index("gene").CoSS[table.columns[2:]].to_numpy()


def persist_spatial_scaled(folder: Path) -> Timed:
    """Times two samples of the detected genes, and extends the line through them to all."""
    points, counts = _section(folder)
    by_wells = np.argsort(counts.getnnz(axis=0))[-np.count_nonzero(counts.getnnz(axis=0)) :]

    def of_sample(size: int) -> float:
        genes = by_wells[((np.arange(size) + 0.5) * len(by_wells) / size).astype(int)]
        names = ["x_position", "y_position", *map(str, genes)]
        values = np.c_[points, counts[:, genes].toarray()]
        return persist_spatial(pd.DataFrame(values, columns=names))[0]

    few, many = of_sample(10), of_sample(210)
    return few + (many - few) / 200 * (len(by_wells) - 10), np.empty(0)


def _best(scores: np.ndarray) -> set[int]:
    return set(np.argsort(-np.nan_to_num(scores, nan=-1))[:100])


def _shared(us: Measured, them: Measured) -> str:
    return f"another statistic; {len(_best(us.answer) & _best(them.answer))} of the top 100"


def compare_bins() -> None:
    job, file = ("visium-hd", 130_000, 2000), scratch("bins")
    ours(2, *job).answer.tofile(file)
    us = ours(2, "coss", "default", *job)
    for name, rival in (("scanpy, Moran's I", morans_i), ("scBSP", scbsp), ("FlashS", flashs)):
        them = peer(2, rival, file)
        row("Spatial genes of 130,000 bins, 2,000 genes", 2, us, name, them, _shared(us, them))


def compare() -> None:
    for name in ("placenta", "dlpfc"):
        folder = data(f"spatial/{name}")
        us, them = ours(2, "coss", "default", folder), peer(2, morans_i, folder)
        row(f"Spatial genes of {name}", 2, us, "scanpy, Moran's I", them, _shared(us, them))

    placenta = data("spatial/placenta")
    us = command_line(2, "coss", placenta, "--no-report", "--out", scratch("coss"))
    them = peer(2, persist_spatial_scaled, placenta)
    name = "persist-spatial, scaled from 210 genes"
    row("placenta from file to table, with p-values", 2, us, name, them, "see the `package` rows")
    row("`package` on placenta", 2, ours(2, "coss", "package", placenta), name, them, "")

    crop = data("spatial/dlpfc_crop.csv.gz")
    us, them = ours(2, "coss", "package", crop), peer(2, persist_spatial, pd.read_csv(crop))
    spearman = stats.spearmanr(us.answer, them.answer).statistic
    require(spearman >= 0.98, "package")
    row("`package` on a crop of dlpfc", 2, us, "persist-spatial", them, f"Spearman {spearman:.3f}")
