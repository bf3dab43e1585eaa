"""ToMATo against GUDHI's, DBSCAN against two others, and automatic clusters against HDBSCAN."""

from importlib import import_module
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from timing import Timed, best_of, ours, peer, require, row, scratch

POINTS, RADIUS, THRESHOLD, MIN_CLUSTER_SIZE = 1_000_000, 20.0, 10, 20


def field(points: int, dims: int) -> Path:
    path = scratch(f"field_{points}_{dims}")
    if not path.exists():
        ours(2, "generate", "field", 1, points, dims).answer.tofile(path)
    return path


def gudhi_tomato(path: Path, dims: int) -> Timed:
    from gudhi.clustering.tomato import Tomato
    from scipy.spatial import KDTree

    points = np.fromfile(path).reshape(-1, dims)

    def work() -> np.ndarray:
        density = KDTree(points).query_ball_point(points, RADIUS, return_length=True, workers=2)
        tomato = Tomato("radius", "manual", r=RADIUS, merge_threshold=THRESHOLD, n_jobs=2)
        return np.asarray(tomato.fit(points, weights=density).labels_)

    return best_of(work)


def sklearn_dbscan(path: Path) -> Timed:
    from sklearn.cluster import DBSCAN

    points = np.fromfile(path).reshape(-1, 2)
    return best_of(lambda: DBSCAN(RADIUS, min_samples=THRESHOLD, n_jobs=2).fit_predict(points))


def parallel_dbscan(path: Path) -> Timed:
    from dbscan import DBSCAN

    points = np.fromfile(path).reshape(-1, 2)
    return best_of(lambda: DBSCAN(points, RADIUS, THRESHOLD)[0])


def hdbscan(package: str, path: Path, dims: int) -> Timed:
    """A first call on a few points keeps the compiling out of the time."""
    model = import_module(package).HDBSCAN(min_cluster_size=MIN_CLUSTER_SIZE)
    points = np.fromfile(path).reshape(-1, dims)
    model.fit_predict(points[:20_000])
    return best_of(lambda: model.fit_predict(points))


def compare_automatic() -> None:
    for dims in (2, 3):
        path = field(POINTS, dims)
        us = ours(2, "cluster", "automatic", path, POINTS, dims)
        rivals = {
            name: peer(2, hdbscan, name.replace("-", "_"), path, dims)
            for name in ("hdbscan-rs", "fast-hdbscan")
        }
        name, them = min(rivals.items(), key=lambda rival: rival[1].seconds)
        counts = f"{us.answer.max():,.0f} clusters and {them.answer.max() + 1:,.0f}, of 8,000"
        row(f"Automatic clusters, a million points in {dims}D", 2, us, name, them, counts)


def compare() -> None:
    for dims in (2, 3):
        path = field(POINTS, dims)
        us = ours(2, "cluster", "tomato", path, POINTS, dims)
        them = peer(2, gudhi_tomato, path, dims)
        # GUDHI has no noise, and breaks ties in density another way.
        clustered = us.answer > 0
        agreement = adjusted_rand_score(us.answer[clustered], them.answer[clustered])
        require(agreement > 0.95, "ToMATo")
        work = f"ToMATo, a million points in {dims}D"
        row(work, 2, us, "GUDHI, with its density", them, f"adjusted Rand {agreement:.3f}")

    path = field(POINTS, 2)
    us = ours(2, "cluster", "dbscan", path, POINTS, 2)
    for name, rival in (("dbscan", parallel_dbscan), ("scikit-learn", sklearn_dbscan)):
        them = peer(2, rival, path)
        same_noise = np.array_equal(us.answer == 0, them.answer == -1)
        require(same_noise and us.answer.max() == them.answer.max() + 1, "DBSCAN")
        row("DBSCAN, a million points", 2, us, name, them, "same noise and count")
