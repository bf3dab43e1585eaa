"""The Python package beside the library, on a small input, a usual one and ten times that."""

from collections.abc import Callable
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd

from commands import SIZES, Inputs
from timing import Timed, best_of, data, duration, megabytes, ours, peer, require, scratch

FIELD_OPTIONS: dict[str, dict[str, int]] = {
    "cluster": {},
    "blinks": {"merge_blinks": 50},
    "tomato": {"radius": 25, "prominence": 10},
}
SECTIONS = {"coss": "tissue", "covariates": "cells", "compare": "cohort"}


def _work(name: str, path: Path, samples: int) -> Callable[[], int]:
    """As in `workflows.rs`: the call with its labels and tables. It gives the main table's rows."""
    import anndata
    import persist_topo as pt

    if name in SECTIONS:
        adata = anndata.read_h5ad(path)
        if name != "compare":
            options = {"covariates": ["zone"]} if name == "covariates" else {}
            return lambda: pt.coss(adata, **options) or adata.var["persist_rank"].count()
        result = pt.coss(adata, return_result=True)
        results = [copy(result) for _ in range(samples)]
        groups = ["ab"[at % 2] for at in range(samples)]
        return lambda: len(pt.compare(results, groups).tables["differences"])
    table = pd.read_csv(path, float_precision="round_trip")
    if name == "rips":
        return lambda: sum(map(len, pt.rips(table.iloc[:, :2])))

    def analyse() -> int:
        if name == "topology":
            result = pt.topology(table, replicates=10)
        else:
            result = pt.cluster(table, **FIELD_OPTIONS[name])
        require(len(result.labels) == len(table), name)
        return len(result.tables["clusters"])

    return analyse


def _call(name: str, path: Path, samples: int) -> Timed:
    """The answer is the rows, and what the first call adds to the process's memory."""
    work = _work(name, path, samples)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes()
    work()
    added = megabytes() - before
    seconds, rows = best_of(work)
    return seconds, np.array([rows, added])


def cell(name: str, path: Path, samples: int = 0, with_memory: bool = False) -> str:
    library, package = ours(2, "workflow", name, path, samples), peer(2, _call, name, path, samples)
    rows, added = package.answer
    require(rows == library.answer[0], name)
    memory = f", {added:.0f} MB ({added / library.megabytes:.2f})" if with_memory else ""
    return f"{duration(package.seconds)} ({package.seconds / library.seconds:.2f}){memory}"


def as_object(table: Path) -> Path:
    from anndata import AnnData
    from scipy.sparse import csr_matrix

    values = pd.read_csv(table, index_col=0)
    points = np.c_[values.pop("x"), values.pop("y")]
    zones = values.pop("zone").to_numpy() if "zone" in values else None
    adata = AnnData(csr_matrix(values, dtype="float32"), obsm={"spatial": points})
    if zones is not None:
        adata.obs["zone"] = pd.Categorical(zones)
    adata.write_h5ad(path := table.with_suffix(".h5ad"))
    return path


def placenta() -> Path:
    import scanpy

    adata = scanpy.read_10x_h5(data("spatial/placenta/filtered_feature_bc_matrix.h5"))
    wells = pd.read_csv(data("spatial/placenta/spatial/tissue_positions.csv"), index_col=0)
    adata.obs = wells.loc[adata.obs_names].iloc[:, :3]
    adata.obsm["spatial"] = wells.loc[adata.obs_names].iloc[:, [4, 3]].to_numpy()
    adata.write_h5ad(path := scratch("placenta.h5ad"))
    return path


def compare() -> None:
    print("\n| Call | Small | Usual | Ten times |\n|---|---|---|---|")
    sizes = [Inputs(*size) for size in SIZES]
    for inputs in sizes:
        inputs.make()
    for name in (*SECTIONS, *FIELD_OPTIONS, "topology", "rips"):
        cells = []
        for inputs in sizes:
            kind = SECTIONS.get(name)
            path = as_object(inputs.file(kind)) if kind else inputs.file("field")
            cells.append(cell(name, path, inputs.samples, with_memory=inputs is sizes[-1]))
        print("| " + " | ".join((name, *cells)) + " |", flush=True)
    alone = (ours(2, "workflow", "correlation", inputs.file("field"), 0) for inputs in sizes)
    print("| correlation, in Rust only | " + " | ".join(duration(t.seconds) for t in alone) + " |")
    print(f"| coss on placenta | | {cell('coss', placenta(), with_memory=True)} | |")
