"""The keywords of each function. They are the command's options, with `_` for `-`."""

from collections.abc import Callable, Collection, Mapping
from os import PathLike
from typing import Literal, TypedDict

Names = str | Collection[str]
Label = str | int
Unit = Literal["nm", "um", "mm", "m", "px"]


class RunOptions(TypedDict, total=False):
    """Keywords of every function.

    threads: by default, one for each core. Results do not depend on it.
    seed: of resamples and relabellings; 0 by default.
    progress: whether a call that takes over a second shows its progress, as by default it does in a
        terminal or a notebook; or a function that takes the work done and the total of each step.
    """

    threads: int | None
    seed: int
    progress: bool | Callable[[int, int], object] | None


class CossOptions(RunOptions, total=False):
    """Further keywords of `coss`; `persist-topo coss --help` describes them."""

    feature: Names
    method: Literal["multiscale", "standardised", "paper", "package"]
    mass: float
    norm: float
    normalise: Literal["auto", "total", "none"]
    lattice: Literal["auto", "hex", "square"]
    bin: float | None
    no_p_values: bool
    sensitivity: float | None
    top: int | None
    min_score: float | None
    fdr: float
    module_correlation: float
    modules: int | None
    where: Mapping[str, Label | Collection[Label]]
    region: str | PathLike[str] | None
    min_counts: float | None
    max_counts: float | None
    only_features: Names
    skip_features: Names
    sample: Label | None
    x_column: str | None
    y_column: str | None
    exclude: Names
    include: Names
    feature_type: Names
    all_wells: bool
    micrometres_per_unit: float | None


class ClusterOptions(RunOptions, total=False):
    """The keywords of `cluster`; `persist-topo cluster --help` describes them."""

    group_by: str | None
    render: bool
    truth: str | None
    noise: Label | Collection[Label]
    radius: float | None
    prominence: float | None
    blinks: float | None
    clusters: int | None
    min_points: int | None
    threshold: float | None
    method: Literal["tomato", "dbscan", "ripley", "voronoi", "components"]
    graph: Literal["radius", "knn", "delaunay"] | None
    density: Literal["count", "ripley", "gaussian", "knn", "voronoi"] | None
    neighbours: int | None
    bandwidth: float | None
    first_rank: bool | None
    field_size: float | None
    min_detections: int | None
    max_detections: int | None
    min_area: float | None
    max_area: float | None
    min_volume: float | None
    max_volume: float | None
    dims: Literal[2, 3] | None
    channel: Label | None
    pool_channels: bool
    unit: Unit | None
    pixel_size: float | None
    z_unit: Unit | None
    z_scale: float | None
    x_column: str | None
    y_column: str | None
    z_column: str | None
    uncertainty_column: str | None
    frame_column: str | None
    photons_column: str | None
    channel_column: str | None
    valid_column: str | None
    ignore: Names
    min_photons: float | None
    max_uncertainty: float | None
    first_frame: int | None
    last_frame: int | None
    rectangle: Collection[float]
    region: str | PathLike[str] | None
    region_unit: Unit | None
    region_pixel_size: float | None
    merge_blinks: float | None
    dark_frames: int | None


class TopologyOptions(ClusterOptions, total=False):
    """The keywords of `topology`; `persist-topo topology --help` describes them."""

    persistence: float | None
    max_dim: int | None
    max_scale: float | None
    replicates: int
    size_limit: int
    radial_bin: float | None
    draw: Label | Collection[Label]
    scales: Collection[float]
