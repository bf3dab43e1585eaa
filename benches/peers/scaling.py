"""This library against itself: more threads, and more input."""

from clustering import POINTS, field
from homology import generated
from timing import Measured, data, ours, require, row, scratch

BYTES_PER_VALUE = 12


def _rips(kind: str, points: int, dims: int, max_dim: int, cap: object) -> tuple[object, ...]:
    file = scratch(f"{kind}_{points}_{dims}")
    generated(kind, points, dims).tofile(file)
    return "rips", file, points, dims, max_dim, cap


def compare_threads() -> None:
    pores = data("smlm/nup107.csv")
    for work, job in (
        ("Spatial genes of placenta", ("coss", "default", data("spatial/placenta"))),
        ("ToMATo, a million points in 2D", ("cluster", "tomato", field(POINTS, 2), POINTS, 2)),
        ("ToMATo, a million points in 3D", ("cluster", "tomato", field(POINTS, 3), POINTS, 3)),
        ("DBSCAN, a million points", ("cluster", "dbscan", field(POINTS, 2), POINTS, 2)),
        ("Consensus of nup107 in xyz", ("consensus", pores, 3)),
        ("H1, a million points in the plane", _rips("uniform", POINTS, 2, 1, "inf")),
        ("H1, 100,000 uniform in 3D, cap 0.045", _rips("uniform", 100_000, 3, 1, 0.045)),
        ("H2, 3D sphere of 5,000", _rips("sphere", 5000, 3, 2, 75)),
    ):
        pairs = [(ours(2, *job), ours(1, *job)) for _ in range(3)]
        two, one = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs, strict=True))
        require((one.answer == two.answer).all(), work)
        row(work, 2, two, "itself, on one thread", one, "identical")


def compare_sizes() -> None:
    def first_run(points: int) -> Measured:
        return ours(2, "cluster", "tomato-and-measure", field(points, 2), points, 2)

    # In turn, so that both sizes meet the same state of the machine.
    pairs = [(first_run(POINTS), first_run(10 * POINTS)) for _ in range(9)]
    small, large = (
        sorted(runs, key=lambda run: run.seconds)[4] for runs in zip(*pairs, strict=True)
    )
    row("Cluster and measure a million", 2, small, "itself, on ten million", large, "")

    planar = [ours(1, *_rips("uniform", points, 2, 1, "inf")) for points in (100_000, POINTS)]
    row("Planar H1 of 100,000", 1, planar[0], "itself, on a million", planar[1], "")


def compare_visium_hd() -> None:
    def best(*size: object) -> Measured:
        return min((ours(2, "slide", *size) for _ in range(3)), key=lambda run: run.seconds)

    small, slide = best(130_000, 2000, 0.02), best(500_000, 18_000, 0.01)
    cost = slide.seconds / slide.answer[0] / (small.seconds / small.answer[0])
    matrix = slide.answer[0] * BYTES_PER_VALUE / 2**20
    work, other = "Spatial genes of 130,000 bins, 2,000 genes", "itself, on 500,000 x 18,000"
    note = f"{cost:.2f} times the cost of a value above 0; {matrix:.0f} MB are the matrix"
    row(work, 2, small, other, slide, note)
