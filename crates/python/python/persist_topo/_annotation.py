"""Puts results into an AnnData object, in forms that `write_h5ad` and `write_zarr` can store."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ._inputs import has_moved
from ._results import Result


@dataclass
class Scored:
    """A section's result, and the place in the input of each row of its features and its wells."""

    result: Result
    feature_places: list[int]
    well_places: list[int] | None

    def features(self) -> pd.DataFrame:
        return self.result.tables["features"].set_axis(np.array(self.feature_places))

    def features_with_modules(self) -> pd.DataFrame:
        table, modules = self.features(), self.result.tables["modules"]
        numbers = modules.set_index("id")["module"].astype("Int64")
        return table.assign(module=numbers.reindex(table["id"]).array)

    def patterns(self, wells: int) -> pd.DataFrame:
        """Bins are not the object's wells, so their patterns stay in the result."""
        if self.well_places is None:
            return pd.DataFrame(index=range(wells))
        patterns = self.result.tables["wells"].filter(regex="^module_")
        return patterns.set_axis(np.array(self.well_places)).reindex(range(wells))

    def settings(self) -> dict[str, Any]:
        summary = self.result.summary
        return {
            "version": summary["version"],
            "params": _set_only(summary["parameters"]),
            "choices": _set_only({**summary["input"]["choices"], **summary["choices"]}),
            "reading": self.result.reading,
            "findings": " ".join(self.result.findings),
        }


def _set_only(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != []}


def _storable(name: object) -> str:
    """HDF5 and Zarr take a slash for a subgroup."""
    return str(name).replace("/", "|")


def _identifiers(genes: pd.DataFrame) -> list[pd.Index]:
    """The names and the columns of text, where no value repeats."""
    texts = [pd.Index(column) for _, column in genes.items() if column.dtype.kind == "O"]
    return [keys for keys in [genes.index, *texts] if keys.is_unique]


def _places_in_raw(adata: Any) -> np.ndarray:
    """Genes may have been dropped, sorted or renamed since `raw` was set."""
    names, raw_names = adata.var_names, adata.raw.var_names
    if names.equals(raw_names):
        return np.arange(len(names))
    for own, raw in product(_identifiers(adata.var), _identifiers(adata.raw.var)):
        if ((places := raw.get_indexer(own)) >= 0).all():
            return places
    if len(names) == len(raw_names) and not has_moved(names, raw_names):
        return np.arange(len(names))
    raise ValueError(
        "the counts are in `raw`, but neither names nor ids match its genes to those of `var`; "
        "give both a column of unique ids, or score `adata.raw.to_adata()`"
    )


def check_writable(adata: Any, key: str, in_place: bool) -> None:
    earlier = adata.uns.get(key, {"added": {}})
    if not (isinstance(earlier, Mapping) and "added" in earlier):
        raise ValueError(f"`uns[{key!r}]` holds something else; choose another key_added")
    if in_place and adata.isbacked and adata.is_view:
        raise ValueError("a view of a backed object cannot be annotated; use copy=True")


def _for_var(table: pd.DataFrame, adata: Any, places: np.ndarray) -> pd.DataFrame:
    """A table that is indexed by place in the matrix, with a row for each of `var` instead."""
    if not np.array_equal(table.index, places):
        nullable = {"i": "Int64", "b": "boolean"}
        kinds = {name: dtype.kind for name, dtype in table.dtypes.items()}
        table = table.astype({n: nullable[kind] for n, kind in kinds.items() if kind in nullable})
        table = table.reindex(places)
        # A feature that was not tested is not called, so that the column serves as a mask.
        table = table.fillna({"svg": False, "feature": "", "id": ""}).astype({"svg": bool})
    return table.set_axis(adata.var_names).rename(columns=_storable)


def annotate(
    adata: Any, key: str, sections: dict[str | None, Scored], combined: pd.DataFrame | None
) -> None:
    """`sections` has the one key `None`, unless their `combined` table is given."""
    first = next(iter(sections.values()))
    settings, varm = first.settings(), {}
    is_raw = settings["choices"]["layer"] == "raw" and adata.raw is not None
    places = _places_in_raw(adata) if is_raw else np.arange(adata.n_vars)
    if combined is None:
        var = _for_var(first.features_with_modules(), adata, places)
        patterns = first.patterns(adata.n_obs)
    else:
        place_of = pd.Series(first.feature_places, index=first.features()["id"])
        combined = combined.set_axis(place_of[combined["id"]].to_numpy())
        var = _for_var(combined.assign(svg=combined["sections_called"] > 0), adata, places)
        named = {_storable(name): one for name, one in sections.items()}
        varm = {
            f"{key}_{name}": _for_var(one.features_with_modules(), adata, places)
            for name, one in named.items()
        }
        each = [one.patterns(adata.n_obs).add_prefix(f"{name}_") for name, one in named.items()]
        patterns = pd.concat(each, axis="columns")
        settings = {"samples": {name: one.settings() for name, one in named.items()}}
    var = var.add_prefix(f"{key}_")

    added = adata.uns[key]["added"] if key in adata.uns else {}
    stale = adata.var.columns.intersection([*added.get("var", []), *var.columns])
    # Side by side by position, as names may repeat. Assigning makes a view an object of its own.
    halves = [table.reset_index(drop=True) for table in (adata.var.drop(columns=stale), var)]
    adata.var = pd.concat(halves, axis="columns").set_axis(adata.var_names)
    for name in added.get("varm", []):
        adata.varm.pop(name, None)
    adata.varm.update(varm)
    adata.obsm.pop(f"{key}_modules", None)
    if patterns.shape[1]:
        adata.obsm[f"{key}_modules"] = patterns.set_axis(adata.obs_names)
    adata.uns[key] = {**settings, "added": _set_only({"var": [*var.columns], "varm": [*varm]})}
