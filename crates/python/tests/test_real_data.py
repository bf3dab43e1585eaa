"""Real files, read by anndata or pandas for the package and directly by the command."""

import re
from pathlib import Path

import anndata as ad
import pandas as pd
import pytest

import persist_topo as pt
from support import Command, Refusal, assert_same

OBJECTS = [
    "spatial/formats/h5ad/squidpy.h5ad",
    "spatial/formats/h5ad/anndata0.12.19_nullable_int64X.h5ad",
    "spatial/formats/h5ad/anndata0.12.19_scaledX_raw_layer.h5ad",
    "spatial/formats/h5ad/anndata0.12.19_spatial_dataframe.h5ad",
    "spatial/formats/h5ad/anndata0.7.8_csc_gzip.h5ad",
    "faults/cosmx_squidpy.h5ad",
    "faults/log1p.h5ad",
    "faults/spatial_3d.h5ad",
    "faults/two_regions.h5ad",
    "faults/two_sections.h5ad",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OBJECTS)
def test_objects(data: Path, command: Command, name: str) -> None:
    adata = ad.read_h5ad(data / name)
    try:
        command.run("coss", data / name, "--no-report", "--out", "out")
    except Refusal as refusal:
        with pytest.raises(ValueError, match=re.escape(str(refusal))):
            pt.coss(adata)
    else:
        assert_same(pt.coss(adata, return_result=True), command.folder / "out")
        with ad.settings.override(allow_write_nullable_strings=True):
            adata.write_h5ad(command.folder / "annotated.h5ad")


@pytest.mark.parametrize("name", ["fgfr1/region1.csv", "rings.csv"])
def test_localisations(data: Path, command: Command, name: str) -> None:
    path = data / "smlm" / name
    command.run("topology", path, "--replicates=2", "--no-report", "--out", "out")
    table = pd.read_csv(path, float_precision="round_trip")
    assert_same(pt.topology(table, replicates=2), command.folder / "out")
