import re
from typing import Any

import numpy as np
import pandas as pd
import pytest

import persist_topo as pt
from support import Command, Refusal, assert_same


def words(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radius": 25, "prominence": 10, "min_detections": 20, "truth": "true_cluster"},
        {"method": "dbscan", "radius": 25, "min_points": 10},
        {"graph": "delaunay", "first_rank": "false", "clusters": 6},
    ],
)
def test_cluster_gives_the_commands_tables(
    field: pd.DataFrame, command: Command, options: dict[str, Any]
) -> None:
    result = pt.cluster(field, **options)
    assert_same(result, command.field("cluster", field, *words(options)))
    assert result.labels.tolist() == result.tables["labels"]["cluster"].tolist()
    assert result.labels.dtype == "int64"


@pytest.mark.parametrize("options", [{}, {"group_by": "true_cluster", "noise": 0, "seed": 3}])
def test_topology_gives_the_commands_tables(
    field: pd.DataFrame, command: Command, options: dict[str, Any]
) -> None:
    result = pt.topology(field, replicates=5, **options)
    assert_same(result, command.field("topology", field, "--replicates=5", *words(options)))
    assert result.tables["clusters"]["holes"].tolist().count(1) >= 4
    assert "Birth (nm)" in "".join(figure.svg for figure in result.figures.values())


def test_labels_follow_the_input_through_filters(field: pd.DataFrame, command: Command) -> None:
    rng = np.random.default_rng(0)
    field = field.sample(frac=1, random_state=rng).set_axis(np.arange(len(field)) // 2)
    field["channel"] = pd.Categorical(rng.choice(["red", "green"], len(field), p=[0.9, 0.1]))
    field["valid"] = pd.array(rng.random(len(field)) > 0.1, "boolean")
    field["frame"] = field["frame"].astype("Int32")
    options: dict[str, Any] = {"channel": "red", "merge_blinks": 20, "max_uncertainty": 15}
    folder = command.field("cluster", field, "--annotate", *words(options))
    field["cluster"] = pt.cluster(field, **options).labels
    expected = pd.read_csv(folder / "annotated.csv")["cluster"].astype("Int64")
    assert field["cluster"].tolist() == expected.tolist()
    assert 0.1 < expected.isna().mean() < 0.9


def test_arrays_and_other_names_give_the_same_labels(field: pd.DataFrame) -> None:
    points = field[["x_nm", "y_nm"]].round()
    expected = pt.cluster(points, radius=25.5, prominence=10).labels.tolist()
    array = points.to_numpy()
    for detections in (
        array,
        array.tolist(),
        array.astype(">i4"),
        np.c_[array, array][:, :2],
        points.to_records(index=False),
        points.set_axis(["position_x", "position_y"], axis="columns").astype("Float32"),
        (points / 1000)
        .set_axis(["x / um", "y / um"], axis="columns")
        .assign(note=pd.Series([*array])),
    ):
        assert pt.cluster(detections, radius=25.5, prominence=10).labels.tolist() == expected


def test_long_identifiers_stay_apart(field: pd.DataFrame) -> None:
    result = pt.cluster(field.assign(pick=field["true_cluster"] + 2**60), group_by="pick")
    assert result.labels.tolist() == [str(2**60 + pick) for pick in field["true_cluster"]]


def test_refusals_are_the_commands(field: pd.DataFrame, command: Command) -> None:
    for spoilt in (
        field.assign(channel=np.arange(len(field)) % 2),
        field.rename(columns={"x_nm": "x [px]", "y_nm": "y [px]"}),
        field.drop(columns="y_nm"),
        pd.concat([field, field["x_nm"]], axis="columns"),
    ):
        with pytest.raises(Refusal) as refusal:
            command.field("cluster", spoilt)
        with pytest.raises(ValueError, match=re.escape(str(refusal.value))):
            pt.cluster(spoilt)


def test_a_missing_coordinate_is_named(field: pd.DataFrame) -> None:
    field["y_nm"] = field["y_nm"].astype("Float64").mask(field.index == 4)
    with pytest.raises(ValueError, match="row 5, column `y_nm`: the value is missing"):
        pt.cluster(field)
    with pytest.raises(ValueError, match="2 or 3 columns"):
        pt.cluster(np.zeros((2, 50)))
    with pytest.raises(ValueError, match="row 1, column `x`"):
        pt.cluster(np.ma.masked_equal([[1, 2], [3, 4]], 1))
