from io import StringIO

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import persist_topo as pt
from support import Command

RECTANGLE = np.array([[0, 0], [4, 0], [4, 3], [0, 3]])


def test_diagrams_are_the_commands(command: Command) -> None:
    points = np.random.default_rng(0).normal(size=(60, 3))
    np.savetxt(command.folder / "points.txt", points)
    printed = command.run("rips", "points.txt", "--max-dim=2", "--max-scale=1.5")
    bars = pd.read_csv(StringIO(printed), float_precision="round_trip")
    expected = [bars[bars["dim"] == dim].iloc[:, 1:].to_numpy().tolist() for dim in range(3)]
    assert [diagram.tolist() for diagram in pt.rips(points, 2, 1.5)] == expected


def test_points_and_distances_agree() -> None:
    distances = cdist(RECTANGLE, RECTANGLE)
    for diagrams in (
        pt.rips(pd.DataFrame(RECTANGLE), 2),
        pt.rips(distances, 2, distance_matrix=True),
        pt.rips(sparse.triu(distances), 2, distance_matrix=True),
    ):
        assert diagrams[0].tolist() == [[0, 3], [0, 3], [0, 4], [0, np.inf]]
        assert diagrams[1].tolist() == [[4, 5]]
        assert diagrams[2].shape == (0, 2)


def test_a_sparse_matrix_keeps_its_isolated_points() -> None:
    (diagram,) = pt.rips(sparse.coo_matrix(([2.0], ([0], [1])), (3, 3)), 0, distance_matrix=True)
    assert diagram[:, 1].tolist() == [2, np.inf, np.inf]


def test_bad_input_is_refused() -> None:
    with pytest.raises(ValueError, match=r"looks like a distance matrix.*\(with distance_matrix\)"):
        pt.rips(cdist(RECTANGLE, RECTANGLE))
    with pytest.raises(ValueError, match="row 2, column `1`"):
        pt.rips([[0, 0], [np.nan, 1]])
    with pytest.raises(ValueError, match="rows and columns"):
        pt.rips([1, 2, 3])
    with pytest.raises(ValueError, match="max_dim is -1"):
        pt.rips(RECTANGLE, -1)
