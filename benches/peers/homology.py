"""Rips and the consensus against Ripser, GUDHI, holos-tda, redzed-tda and geoph."""

import multiprocessing
import sys
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from timing import Measured, Timed, best_of, command_line, data, ours, peer, require, row, scratch

Diagrams = list[np.ndarray]
# The others list all pairs, which do not fit in memory beyond this.
MAX_POINTS_BUT_FOR_GEOPH = 50_000


def _engine(name: str, cloud: np.ndarray, max_dim: int, cap: float) -> Callable[[], Diagrams]:
    """A call that gives the diagrams, with the input already in the form that the peer likes."""
    is_matrix, dims = cloud.shape[0] == cloud.shape[1], range(max_dim + 1)
    if name == "Ripser":
        from ripser import ripser

        return lambda: ripser(cloud, max_dim, cap, distance_matrix=is_matrix)["dgms"]
    if name == "GUDHI":
        from gudhi.sklearn import RipsPersistence

        kind = "full distance matrix" if is_matrix else "point cloud"
        rips = RipsPersistence(list(dims), cap, kind, homology_coeff_field=2).fit(None)
        return lambda: rips.transform([cloud])[0]
    if name == "redzed-tda":
        import redzed_tda

        return lambda: redzed_tda.rips(cloud if is_matrix else pdist(cloud), max_dim, cap)
    if name == "geoph":
        import geoph

        # It takes no cap, so its bars are cut afterwards.
        return lambda: geoph.ripsPersistenceDiagram2(cloud, reduced_homology=False)

    import holos_tda

    compute = holos_tda.rips_condensed if is_matrix else holos_tda.rips_points
    values = (squareform(cloud) if is_matrix else cloud).tolist()
    return lambda: compute(values, max_dim=max_dim, threshold=None if cap == np.inf else cap)


def _lengths(name: str, found: Diagrams, max_dim: int, cap: float) -> Diagrams:
    """Each dimension's bar lengths. Open bars end at the cap, but for the one component."""
    if name == "holos-tda":
        bars = np.array(found)
        found = [bars[bars[:, 0] == dim, 1:] for dim in range(max_dim + 1)]
    ends = [np.minimum(np.reshape(bars, (-1, 2)), cap) for bars in found]
    lengths = [np.sort(bars[:, 1] - bars[:, 0]) for bars in ends]
    return [lengths[0][:-1], *lengths[1:], *[np.empty(0)] * (2 - max_dim)]


def rips(name: str, clouds: np.ndarray, max_dim: int, cap: float) -> Timed:
    calls = [_engine(name, cloud, max_dim, cap) for cloud in clouds]
    seconds, found = best_of(lambda: [call() for call in calls])
    totals = [lengths.sum() for lengths in _lengths(name, found[0], max_dim, cap)]
    return seconds / len(clouds), np.array(totals)


def consensus(name: str, dims: int) -> Timed:
    """Times two de-duplicated replicates of each pore, and scales that to 100 on two threads."""
    rng, table = np.random.default_rng(0), pd.read_csv(data("smlm/nup107.csv"))
    calls, counts = [], []
    for _, pore in table.groupby("particle", sort=False):
        points, error = pore[["x", "y", "z"][:dims]].to_numpy(), pore.uncertainty.to_numpy()
        weights = 0.1 ** ((error - error.min()) / np.ptp(error))
        for _ in range(2):
            drawn = np.unique(rng.choice(len(points), len(points), p=weights / weights.sum()))
            calls.append(_engine(name, points[drawn], dims - 1, np.inf))
        full = _engine(name, np.ascontiguousarray(points), dims - 1, np.inf)()
        counts += [np.sum(lengths > 15) for lengths in _lengths(name, full, dims - 1, np.inf)[1:]]
    return best_of(lambda: [call() for call in calls])[0] * 50 / 2, np.array(counts)


def _peers(points: int, dims: int, max_dim: int) -> list[str]:
    """Those that apply, the likeliest to be fastest first."""
    planar = ["geoph"] if (dims, max_dim) == (2, 1) else []
    general = ["redzed-tda", "holos-tda", "GUDHI"][:: 1 if max_dim == 1 else -1] + ["Ripser"]
    return planar + (general if points <= MAX_POINTS_BUT_FOR_GEOPH else [])


def _fastest(
    names: list[str], job: Callable[..., Timed], *arguments: object
) -> tuple[str, Measured]:
    """A peer is stopped when it is far behind the best so far."""
    results = {names[0]: peer(1, job, names[0], *arguments)}
    for name in names[1:]:
        limit = 8 + 10 * min(result.seconds for result in results.values())
        with suppress(multiprocessing.TimeoutError):
            results[name] = peer(1, job, name, *arguments, limit=limit)
    times = {name: round(result.seconds, 5) for name, result in results.items()}
    print(times, file=sys.stderr)
    return min(results.items(), key=lambda item: item[1].seconds)


def _compare_clouds(
    work: str, clouds: np.ndarray, max_dim: int, cap: float, *, as_command: bool = False
) -> None:
    """As a command, our side is the whole process on the first cloud, as text, with no options."""
    clouds.tofile(scratch("clouds"))
    us = ours(1, "rips", scratch("clouds"), *clouds.shape[1:], max_dim, cap)
    if as_command:
        np.savetxt(scratch("cloud.csv"), clouds[0], "%.17g", ",")
        us.seconds = command_line(1, "rips", scratch("cloud.csv")).seconds
    name, them = _fastest(
        _peers(len(clouds[0]), clouds.shape[2], max_dim), rips, clouds, max_dim, cap
    )
    require(np.allclose(us.answer, them.answer, rtol=1e-4), work)
    row(work, 1, us, name, them, "same total persistence")


def generated(kind: str, points: int, dims: int) -> np.ndarray:
    count = max(1, 2000 // points) if kind != "circle" else 1
    return ours(1, "generate", kind, count, points, dims).answer.reshape(count, points, dims)


def compare_rips() -> None:
    for kind, dims, max_dim in (("ring", 2, 1), ("ring", 3, 1), ("sphere", 3, 2)):
        for points in (100, 300, 1000):
            work = f"H{max_dim}, {dims}D {kind} of {points}"
            _compare_clouds(work, generated(kind, points, dims), max_dim, 75)
    _compare_clouds("H1, clean circle of 1000", generated("circle", 1000, 2), 1, 75)
    _compare_clouds("H1, 10,000 uniform in 3D, cap 0.12", generated("uniform", 10_000, 3), 1, 0.12)
    for name, kind, points, dims in (
        ("3D sphere of 4,000", "sphere", 4000, 3),
        ("3,000 Gaussian in 10D", "gaussian", 3000, 10),
        ("2,000 Gaussian in 50D", "gaussian", 2000, 50),
    ):
        clouds = generated(kind, points, dims)
        _compare_clouds(f"H1, {name}, no cap, whole process", clouds, 1, np.inf, as_command=True)
    _compare_clouds("H1, 200,000 uniform in 2D", generated("uniform", 200_000, 2), 1, np.inf)

    text = data("rips/sphere_3_192.lower_distance_matrix").read_text()
    sphere = np.zeros((192, 192))
    sphere[np.tril_indices(192, -1)] = text.replace(",", " ").split()
    _compare_clouds("H2, sphere_3_192", (sphere + sphere.T)[None], 2, np.inf)
    _compare_clouds("H2, o3_1024, cap 1.8", np.loadtxt(data("rips/o3_1024.txt"))[None], 2, 1.8)
    _compare_clouds("H1, dragon1000", np.loadtxt(data("rips/dragon1000.txt"))[None], 1, np.inf)


def compare_consensus() -> None:
    for dims, work in ((2, "Consensus of nup107 in xy"), (3, "Consensus of nup107 in xyz")):
        us = ours(2, "consensus", data("smlm/nup107.csv"), dims)
        name, them = _fastest(_peers(0, dims, dims - 1), consensus, dims)
        require(np.array_equal(us.answer, them.answer), work)
        row(work, 2, us, f"{name}, scaled", them, "same full counts")
