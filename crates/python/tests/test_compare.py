import anndata as ad
import numpy as np
import pandas as pd
import pytest

import persist_topo as pt
from support import Command, assert_same

DESIGN = pd.DataFrame({"group": [*"aaabbb"], "pair": [1, 2, 3] * 2}, index=[*"uvwxyz"])


def assert_same_comparison(results: dict[str, pt.Result], command: Command) -> None:
    for name, result in results.items():
        result.save(command.folder / name)
    DESIGN.to_csv(command.folder / "sheet.csv", index_label="path")
    command.run("compare", "sheet.csv", "--no-report", "--out", "out")
    found = pt.compare(results, DESIGN["group"][::-1], pair=DESIGN["pair"].tolist())
    assert_same(found, command.folder / "out")
    assert found.figures


def test_sections(adata: ad.AnnData, command: Command) -> None:
    rng, results = np.random.default_rng(0), {}
    for name in DESIGN.index:
        counts = rng.poisson(adata.X.toarray() + 0.5)
        results[name] = pt.coss(adata.obsm["spatial"], counts, return_result=True)
    assert_same_comparison(results, command)


def test_fields(field: pd.DataFrame, command: Command) -> None:
    results: dict[str, pt.Result] = {
        name: pt.topology(field.sample(frac=0.8, random_state=at), radius=25, replicates=3)
        for at, name in enumerate(DESIGN.index)
    }
    assert_same_comparison(results, command)


def test_a_bad_design_is_refused(adata: ad.AnnData, field: pd.DataFrame) -> None:
    one, other = pt.cluster(field), pt.cluster(field[::2])
    section = pt.coss(adata, return_result=True)
    for results, groups, message in (
        ([one, other], ["ctrl", "Ctrl"], "differ only in letter case"),
        ([one, other], ["a", None], "`1` has no group"),
        ([one, other], ["a"], "needs 2 values"),
        ([one, one], ["a", "b"], "listed twice"),
        ([one, section], ["a", "b"], "must all come from coss"),
        ([], [], "no samples"),
    ):
        with pytest.raises(ValueError, match=message):
            pt.compare(results, groups)
    with pytest.raises(ValueError, match="^min_wells has no effect"):
        pt.compare([one, other], ["a", "b"], min_wells=5)
