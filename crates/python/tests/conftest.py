"""The command is the oracle: it gets as a file what the package gets as an object."""

import os
from pathlib import Path

import anndata as ad
import pandas as pd
import pytest
from scipy import sparse

from support import Command


@pytest.fixture
def command(tmp_path: Path) -> Command:
    return Command(tmp_path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory: pytest.TempPathFactory) -> Path:
    command = Command(tmp_path_factory.mktemp("simulated"))
    tissue = ("--columns", 16, "--rows", 16, "--genes", 80, "--planted", 2)
    command.run("simulate", "tissue", *tissue, "--no-report", "--out", "tissue")
    command.run("simulate", "field", "--count", 6, "--no-report", "--out", "field")
    return command.folder


@pytest.fixture
def adata(simulated: Path) -> ad.AnnData:
    table = pd.read_csv(simulated / "tissue/tissue.csv", index_col=0, float_precision="round_trip")
    counts = table.drop(columns=["x", "y"])
    return ad.AnnData(
        sparse.csr_matrix(counts.to_numpy("float32")),
        obs=pd.DataFrame(index=[f"well{at}" for at in range(len(table))]),
        var=pd.DataFrame(index=counts.columns),
        obsm={"spatial": table[["x", "y"]].to_numpy()},
    )


@pytest.fixture
def field(simulated: Path) -> pd.DataFrame:
    return pd.read_csv(simulated / "field/localisations.csv", float_precision="round_trip")


@pytest.fixture
def data() -> Path:
    if not os.environ.get("PERSIST_TOPO_DATA"):
        pytest.skip("PERSIST_TOPO_DATA is not set")
    return Path(os.environ["PERSIST_TOPO_DATA"])
