"""Spatial omics."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, overload

import pandas as pd

from . import _native
from ._annotation import Scored, annotate, check_writable
from ._calls import Run, keywords
from ._inputs import Parts, anndata_parts, array_parts
from ._options import CossOptions, Names
from ._results import Result, to_frame


@overload
def coss(
    adata: Any,
    layer: str | None = None,
    library_key: str | None = None,
    covariates: Names | None = None,
    *,
    key_added: str = "persist",
    copy: bool = False,
    return_result: bool = False,
    **options: Unpack[CossOptions],
) -> Any: ...
@overload
def coss(
    coordinates: Any,
    values: Any,
    /,
    *,
    covariates: pd.DataFrame | pd.Series | Mapping[str, Any] | None = None,
    return_result: Literal[False] = False,
    **options: Unpack[CossOptions],
) -> pd.DataFrame: ...
@overload
def coss(
    coordinates: Any,
    values: Any,
    /,
    *,
    covariates: pd.DataFrame | pd.Series | Mapping[str, Any] | None = None,
    return_result: Literal[True],
    **options: Unpack[CossOptions],
) -> Result: ...
def coss(
    adata: Any,
    layer: Any = None,
    library_key: str | None = None,
    covariates: Any = None,
    *,
    key_added: str = "persist",
    copy: bool = False,
    return_result: bool = False,
    **options: Unpack[CossOptions],
) -> Any:
    """Find a tissue section's spatially variable features, as `persist-topo coss` does.

    `coss(adata)` adds each column of the table of features to `adata.var`, as `persist_q_value`,
    `persist_svg` and so on; the modules' patterns to `adata.obsm["persist_modules"]`; and the
    settings to `adata.uns["persist"]`.

    `coss(coordinates, values)` returns that table, indexed by each feature's column in `values`.

    Parameters
    ----------
    adata
        An AnnData object; or the wells' coordinates, as an array or a DataFrame.
    layer
        `X`, `raw` or a layer. By default the counts are used, wherever the object keeps them.
        After coordinates, the values instead: wells x features, as a matrix or a DataFrame.
    library_key
        The column of `obs` that names the sections of a merged object. Each is analysed on its own,
        or only the one that `sample` names. `var` then gets their combined evidence, and
        `varm["persist_NAME"]` each one's table.
    covariates
        Columns of `obs` beyond which to test for a pattern. With coordinates, a DataFrame or dict.
    key_added
        The prefix of what is added. The results of an earlier call with this prefix are replaced.
    copy
        Leave `adata` as it is, and return an annotated copy.
    return_result
        Return instead a `Result`, which has every table, the figures and the report, and which
        `compare` takes. For each section of a `library_key`, a dict of them.
    **options
        The command's other options, listed in `CossOptions`: `method`, `fdr`, `min_counts`,
        `skip_features="MT-*"`, `where={"zone": ["cortex"]}` and so on.

    Raises
    ------
    ValueError
        If the input or an option is invalid or ambiguous. `adata` is then unchanged.
    """
    is_object = hasattr(adata, "obs") and hasattr(adata, "var")
    values, layer = (None, layer) if isinstance(layer, str) else (layer, None)
    if is_object != (values is None) or not is_object and (library_key or copy):
        raise TypeError("call coss(adata, layer, library_key, ...) or coss(coordinates, values)")
    with Run("coss", options, CossOptions) as run:
        if is_object:
            check_writable(adata, key_added, in_place=not copy)
            parts = anndata_parts(adata)
        else:
            table = pd.DataFrame(covariates)
            parts, covariates = array_parts(adata, values, table), [*table]
        given = {"layer": layer, "sample_column": library_key, "covariates": covariates}
        words = keywords({**options, **given})
        sections: dict[str | None, Scored] = {}
        combined = None
        if library_key is None or "sample" in words:
            sections[None] = _score(parts, words, return_result, run)
        else:
            # Wells with no value are in no section.
            for name in filter(None, _native.samples(parts, words, run)):
                try:
                    sections[name] = _score(parts, {**words, "sample": [name]}, return_result, run)
                except ValueError as error:
                    raise ValueError(f"sample `{name}`: {error}") from None
            if not sections:
                raise ValueError(f"no well has a value of `{library_key}`")
            found = [(str(name), one.result._found) for name, one in sections.items()]
            combined = to_frame(_native.combine(found, run))

    results = {name: one.result for name, one in sections.items()}
    if not is_object:
        return results[None] if return_result else sections[None].features()
    if copy and not return_result:
        adata = adata.to_memory(copy=True) if adata.isbacked else adata.copy()
    if not (copy and return_result):
        annotate(adata, key_added, sections, combined)
    return results.get(None, results) if return_result else adata if copy else None


def _score(parts: Parts, words: dict[str, list[str]], has_figures: bool, run: Run) -> Scored:
    found, features, wells = _native.coss(parts, words, has_figures, run)
    return Scored(Result(found, run), features, wells)
