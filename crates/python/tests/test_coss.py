import re
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import persist_topo as pt
from support import Command, Refusal, assert_same, assert_same_table

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*names are not unique", "ignore::anndata.ImplicitModificationWarning"
)


def untidy(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each entry as two halves, in falling order, with 64-bit indices."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.indices, rows)).repeat(2)
    result = sparse.csr_matrix(matrix.shape, dtype="float32")
    result.data, result.indices = matrix.data[order] / 2, matrix.indices[order].astype("int64")
    result.indptr = 2 * matrix.indptr.astype("int64")
    return result


MATRICES: dict[str, Callable[[Any], Any]] = {
    "csr": lambda x: x,
    "csc": sparse.csc_matrix,
    "csr_array": sparse.csr_array,
    "untidy": untidy,
    "dense": lambda x: x.toarray(),
    "fortran": lambda x: np.asfortranarray(x.toarray().astype("int64")),
    "strided": lambda x: x.toarray().repeat(2, axis=1)[:, ::2],
    "float16": lambda x: x.toarray().astype("float16"),
    "big_endian": lambda x: x.toarray().astype(">u2"),
    "bool": lambda x: x > 0,
    "missing": lambda x: np.where(x.toarray() == 1, np.nan, x.toarray()),
}


def scored(adata: ad.AnnData, **options: Any) -> pt.Result:
    return pt.coss(adata, return_result=True, **options)


def added(table: pd.DataFrame) -> pd.DataFrame:
    columns = table.filter(regex="^persist_").drop(columns="persist_module", errors="ignore")
    return columns.rename(columns=lambda name: name.removeprefix("persist_"))


@pytest.mark.parametrize("kind", MATRICES)
def test_every_matrix_gives_the_commands_tables(
    adata: ad.AnnData, command: Command, kind: str
) -> None:
    adata.X = MATRICES[kind](adata.X)
    folder = command.coss(adata)
    assert_same(scored(adata), folder)
    assert_same_table(added(adata.var), folder / "features.csv")
    assert adata.var["persist_svg"].any()


@pytest.mark.parametrize("kind", ["csr", "csc", "dense"])
def test_a_view_is_annotated_without_its_parent(
    adata: ad.AnnData, command: Command, kind: str
) -> None:
    adata.X = MATRICES[kind](adata.X)
    view = adata[::-1, :70][16:]
    folder = command.coss(view)
    assert_same(scored(view), folder)
    assert_same_table(added(view.var), folder / "features.csv")
    assert adata.var.columns.empty and not adata.uns


@pytest.mark.parametrize("kind", ["csr", "csc", "dense"])
def test_zarr_and_backed_objects(adata: ad.AnnData, command: Command, kind: str) -> None:
    adata.X = MATRICES[kind](adata.X)
    folder = command.coss(adata)
    adata.write_zarr(command.folder / "input.zarr")
    assert_same(scored(ad.read_zarr(command.folder / "input.zarr")), folder)
    backed = ad.read_h5ad(command.folder / "input.h5ad", backed="r")
    assert_same_table(added(pt.coss(backed, copy=True).var), folder / "features.csv")
    assert_same(scored(backed), folder)


def test_the_counts_are_found_beside_transformed_values(
    adata: ad.AnnData, command: Command
) -> None:
    adata.layers["counts"], adata.X = adata.X, adata.X.log1p()
    assert_same(scored(adata), command.coss(adata))
    assert adata.uns["persist"]["choices"]["layer"] == "counts"
    assert_same(pt.coss(adata, "X", return_result=True), command.coss(adata, "--layer", "X"))


@pytest.mark.parametrize("chosen", [[40, 1, 9], [1, 0, 9], slice(None)])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_scores_of_raw_go_to_their_own_genes(
    adata: ad.AnnData, chosen: Any, is_renamed: bool
) -> None:
    adata.var_names = ["twin", "twin", *adata.var_names[2:]]
    if isinstance(chosen, list):
        adata.var["gene_ids"] = [f"E{at}" for at in range(adata.n_vars)]
    expected = pt.coss(adata, copy=True).var["persist_p_value"].to_numpy()
    adata.raw = adata.copy()
    some = adata[:, chosen].copy()
    some.X = some.X.toarray() - 0.5
    if is_renamed:
        some.var_names = some.var_names.str.upper()
    pt.coss(some)
    np.testing.assert_array_equal(some.var["persist_p_value"], expected[chosen])


def test_what_would_be_lost_or_misplaced_is_refused(adata: ad.AnnData, tmp_path: Path) -> None:
    points, counts = pd.DataFrame(adata.obsm["spatial"], adata.obs_names), adata.to_df()
    with pytest.raises(ValueError, match="different orders"):
        pt.coss(points.iloc[1:], counts.iloc[:-1])
    adata.uns["spatial"] = {"note": "kept"}
    with pytest.raises(ValueError, match="holds something else"):
        pt.coss(adata, key_added="spatial")
    adata.write_h5ad(tmp_path / "a.h5ad")
    with pytest.raises(ValueError, match="copy=True"):
        pt.coss(ad.read_h5ad(tmp_path / "a.h5ad", backed="r")[:200])
    adata.var_names = ["twin", "twin", *adata.var_names[2:]]
    adata.raw = adata.copy()
    with pytest.raises(ValueError, match="neither names nor ids"):
        pt.coss(adata[:, 1:].copy(), "raw")


def test_wells_in_no_section_and_flags_as_categories(adata: ad.AnnData, tmp_path: Path) -> None:
    is_first = np.arange(adata.n_obs) < 192
    adata.obs["first"] = pd.Categorical(is_first)
    adata.obs["slide"] = pd.Categorical(["a" if first else None for first in is_first])
    expected = pt.coss(adata[is_first].copy(), copy=True).var["persist_p_value"]
    pt.coss(adata, library_key="slide", where={"first": True})
    assert [*adata.varm] == ["persist_a"]
    np.testing.assert_array_equal(adata.varm["persist_a"]["p_value"], expected)
    adata.write_h5ad(tmp_path / "a.h5ad")


def test_results_reach_the_right_rows_when_some_are_left_out(
    adata: ad.AnnData, command: Command
) -> None:
    adata.obs_names = ["same"] * adata.n_obs
    adata.var_names = ["CD4", "CD4", *adata.var_names[2:]]
    adata.var["feature_types"] = ["Antibody Capture"] + ["Gene Expression"] * (adata.n_vars - 1)
    adata.obs["in_tissue"] = np.arange(adata.n_obs) >= 16
    adata.obs["CD4"] = adata.obs["CD4/CD8"] = 0.5
    adata.obs["depth"] = pd.array([*[1, 2] * (adata.n_obs // 2 - 2), 1, None, None, 2], "Int64")
    skipped = adata.var_names[20]
    words = ("--covariates", "depth", "--skip-features", skipped, "--modules", 2)
    result = scored(adata, covariates="depth", skip_features=[skipped], modules=2)

    is_tested = ~np.isin(np.arange(adata.n_vars), [0, 20])
    features = result.tables["features"]
    assert adata.var["persist_score"][is_tested].tolist() == features["score"].tolist()
    assert adata.var["persist_rank"][~is_tested].isna().all()
    assert adata[:, adata.var["persist_svg"]].n_vars == features["svg"].sum()
    is_kept = (adata.obs["in_tissue"] & adata.obs["depth"].notna()).to_numpy()
    patterns = adata.obsm["persist_modules"]["module_1"]
    assert patterns[is_kept].tolist() == result.tables["wells"]["module_1"].tolist()
    assert patterns[~is_kept].isna().all()

    adata.obs.pop("CD4/CD8")
    assert_same(result, command.coss(adata, *words))


def test_covariates_of_any_type_and_a_selection(adata: ad.AnnData, command: Command) -> None:
    x, y = adata.obsm["spatial"].T
    adata.obs["zone"] = pd.Categorical(np.where(x < x.mean(), "left, upper", "right"))
    adata.obs["height"] = np.where(y == y.max(), np.nan, y)
    adata.obs["good"] = y > y.min()
    folder = command.coss(adata, "--covariates", "zone,height", "--where", "good=1")
    assert_same(scored(adata, covariates=["zone", "height"], where={"good": True}), folder)
    some = scored(adata, where={"zone": ["left, upper"]})
    assert some.summary["wells"] == (x < x.mean()).sum()


def merged(adata: ad.AnnData) -> ad.AnnData:
    second = adata.copy()
    second.X = second.X[::-1]
    return ad.concat({"a": adata, "b/1": second}, label="mouse")


def test_each_library_is_scored_on_its_own(adata: ad.AnnData, command: Command) -> None:
    both = merged(adata)
    command.coss(both, "--sample-column", "mouse", "--sample", "b/1")
    one = scored(both, library_key="mouse", sample="b/1", copy=True)
    assert_same(one, command.folder / "out")

    results = pt.coss(both, library_key="mouse", return_result=True)
    assert [*results] == ["a", "b/1"]
    assert_same_table(
        both.varm["persist_b|1"].drop(columns="module"), command.folder / "out/features.csv"
    )
    command.run("coss", "input.h5ad", "--sample-column=mouse", "--each-sample", "--no-report")
    combined = pd.read_csv(command.folder / "results/sections.csv", float_precision="round_trip")
    expected = combined.set_index("id").loc[both.var_names]
    np.testing.assert_array_equal(both.var["persist_q_value"], expected["q_value"])
    np.testing.assert_array_equal(both.var["persist_svg"], expected["sections_called"] > 0)
    assert both.obsm["persist_modules"]["a_module_1"].notna().sum() == adata.n_obs


def scaled(adata: ad.AnnData) -> ad.AnnData:
    adata.X = adata.X.toarray() - 0.5
    return adata


def ambiguous(adata: ad.AnnData) -> ad.AnnData:
    adata.layers["counts_a"] = adata.layers["counts_b"] = adata.X
    return scaled(adata)


def unplaced(adata: ad.AnnData) -> ad.AnnData:
    adata.obsm["spatial"][3, 1] = np.nan
    return adata


def merged_by_text(adata: ad.AnnData) -> ad.AnnData:
    both = merged(adata)
    both.obs = pd.DataFrame({"origin": both.obs["mouse"].astype(str)})
    return both


@pytest.mark.parametrize(
    "spoil", [merged, merged_by_text, scaled, ambiguous, unplaced, lambda a: ad.AnnData(a.X)]
)
def test_refusals_are_the_commands(
    adata: ad.AnnData, command: Command, spoil: Callable[[ad.AnnData], ad.AnnData]
) -> None:
    spoilt = spoil(adata)
    with pytest.raises(Refusal) as refusal:
        command.coss(spoilt)
    with pytest.raises(ValueError, match=re.escape(str(refusal.value))):
        pt.coss(spoilt)
    assert spoilt.var.columns.empty and not spoilt.uns


def test_a_second_run_replaces_the_first_and_can_be_stored(
    adata: ad.AnnData, tmp_path: Path
) -> None:
    both = merged(adata)
    both.var["persist_mine"] = 1
    for at, options in enumerate([{}, {"sample": "a", "skip_features": "foci*", "norm": np.inf}]):
        assert pt.coss(both, library_key="mouse", **options) is None  # type: ignore[call-overload]
        both.write_h5ad(tmp_path / f"{at}.h5ad")
        both.write_zarr(tmp_path / f"{at}.zarr")
        both = ad.read_h5ad(tmp_path / f"{at}.h5ad")
    assert not both.varm and "persist_sections_called" not in both.var
    assert [*both.uns["persist"]["params"]["skip_features"]] == ["foci*"]
    pt.coss(both, sample="a", bin=2)
    assert "persist_modules" not in both.obsm and (both.var["persist_mine"] == 1).all()


def test_a_copy_leaves_the_object_alone(adata: ad.AnnData) -> None:
    before = adata.X.copy()
    annotated = pt.coss(adata, copy=True, key_added="shape")
    assert adata.var.columns.empty and (adata.X != before).nnz == 0
    assert annotated.uns["shape"]["params"]["mass"] == 0.1
    assert annotated.var["shape_module"].max() == annotated.obsm["shape_modules"].shape[1]


def test_coordinates_and_a_matrix_give_a_table(adata: ad.AnnData, command: Command) -> None:
    points, counts = adata.obsm["spatial"], adata.to_df()
    places = pd.DataFrame({"y": points[:, 1], "x": points[:, 0]}, index=counts.index)
    stored = command.coss(adata) / "features.csv"
    for dtype in ("float32", "Int64", *(pd.SparseDtype("float32", fill) for fill in (0, 1))):
        values = counts.astype(pd.api.types.pandas_dtype(dtype))
        assert_same_table(pt.coss(places, values), stored)
    expected = pt.coss(places, counts).drop(columns=["feature", "id"])
    for values in (adata.X, adata.X.tocoo(), adata.X.todense(), counts.to_numpy().tolist()):
        found = pt.coss(points.tolist(), values).drop(columns=["feature", "id"])
        pd.testing.assert_frame_equal(found, expected)

    adata.obs["side"] = np.where(points[:, 0] > 7, "right", "left")
    stored = command.coss(adata, "--covariates", "side") / "features.csv"
    assert_same_table(pt.coss(points, counts, covariates=adata.obs["side"]), stored)
    with pytest.raises(ValueError, match="different orders"):
        pt.coss(places[::-1], counts)
    with pytest.raises(ValueError, match="a row for each well"):
        pt.coss(points[1:], counts)
    with pytest.raises(ValueError, match="cannot read `X`"):
        pt.coss(points, counts.assign(name="text"))


def test_a_sparse_matrix_is_never_made_dense() -> None:
    points = np.indices((100, 100)).reshape(2, -1).T
    counts = sparse.eye(10_000, 300, format="csr", dtype="float32") * 3
    tracemalloc.start()
    assert len(pt.coss(points, counts, no_p_values=True)) == 300
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 300 * 2


def test_the_folder_and_figures_are_the_commands(adata: ad.AnnData, command: Command) -> None:
    image = np.random.default_rng(0).random((30, 30, 3), "float32")
    factors = {"tissue_hires_scalef": 1.5, "microns_per_pixel": 2}
    adata.uns["spatial"] = {"slide": {"images": {"hires": image}, "scalefactors": factors}}
    adata.write_h5ad(command.folder / "input.h5ad")
    command.run("coss", "input.h5ad", "--feature", "foci_1", "--out", "theirs")
    result = scored(adata, feature="foci_1")
    result.save(command.folder / "ours")
    theirs = [*(command.folder / "theirs").glob("**/*.[cs][sv][vg]")]
    for path in theirs:
        ours = command.folder / "ours" / path.relative_to(command.folder / "theirs")
        assert ours.read_bytes() == path.read_bytes(), path.name
    drawn = {path.stem: path.read_text() for path in theirs if path.suffix == ".svg"}
    assert {name: figure.svg for name, figure in result.figures.items()} == drawn
    assert result.summary["micrometres_per_unit"] == 2
    assert "foci_1" in (command.folder / "ours/report.html").read_text()


def test_names_stay_text_in_a_notebook(adata: ad.AnnData) -> None:
    adata.var_names = [f"<script>{name}" for name in adata.var_names]
    page = scored(adata, feature="<script>foci_1")._repr_html_()
    assert "<script" not in page and "&lt;script&gt;foci_1" in page
    assert page.count("<img") > 2
