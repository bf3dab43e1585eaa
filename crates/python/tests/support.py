import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import anndata as ad
import pandas as pd

import persist_topo as pt

REPOSITORY = Path(__file__).parents[3]
BINARY = os.environ.get("PERSIST_TOPO_COMMAND", REPOSITORY / "target/debug/persist-topo")
TEXT = {"feature": str, "id": str, "well": str}


class Refusal(Exception):
    """The command's error, short of the file's name and the hint at an option."""


@dataclass
class Command:
    folder: Path

    def run(self, *words: object) -> str:
        line = [str(word) for word in (BINARY, *words)]
        done = subprocess.run(line, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            message = done.stderr.split("error: ")[-1].strip()
            raise Refusal(message.split(": ", 1)[-1].split(" (with --")[0])
        return done.stdout

    def coss(self, adata: ad.AnnData, *words: object) -> Path:
        adata.copy().write_h5ad(self.folder / "input.h5ad")
        self.run("coss", "input.h5ad", "--no-report", "--out", "out", *words)
        return self.folder / "out"

    def field(self, name: str, table: pd.DataFrame, *words: object) -> Path:
        table.to_csv(self.folder / "input.csv", index=False)
        self.run(name, "input.csv", "--no-report", "--out", "out", *words)
        return self.folder / "out"


def assert_same_table(table: pd.DataFrame, path: Path) -> None:
    """Exactly: floats are written with all their digits."""
    stored = pd.read_csv(
        path, dtype=TEXT, float_precision="round_trip", keep_default_na=False, na_values=[""]
    )
    assert [*table.columns] == [*stored.columns], path.name
    for name in stored:
        cells = [[None if pd.isna(v) or v == "" else v for v in t[name]] for t in (table, stored)]
        if table[name].dtype.kind == "O" and stored[name].dtype.kind != "O":
            cells[0] = [cell and float(cell) for cell in cells[0]]
        assert cells[0] == cells[1], f"{path.name}: {name}"


def assert_same(result: pt.Result, folder: Path) -> None:
    assert sorted(result.tables) == sorted(path.stem for path in folder.glob("*.csv"))
    for name, table in result.tables.items():
        assert_same_table(table, folder / f"{name}.csv")
    summary = json.loads((folder / "summary.json").read_text())
    summary["parameters"].pop("encoding", None)
    assert result.summary["choices"] == summary["choices"]
    assert {k: v for k, v in result.summary["parameters"].items() if k != "encoding"} == summary[
        "parameters"
    ]
