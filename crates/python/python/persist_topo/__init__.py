"""Find and measure shape in spatial biology data with persistent homology.

`coss` finds the spatially variable features of a tissue section. `cluster` and `topology` analyse
localisations. `rips` gives persistence diagrams, and `compare` compares groups of results.
"""

from ._comparison import compare
from ._microscopy import cluster, topology
from ._native import VERSION as __version__
from ._omics import coss
from ._options import ClusterOptions, CossOptions, RunOptions, TopologyOptions
from ._results import FieldResult, Figure, Result
from ._rips import rips

__all__ = [
    "ClusterOptions",
    "CossOptions",
    "FieldResult",
    "Figure",
    "Result",
    "RunOptions",
    "TopologyOptions",
    "__version__",
    "cluster",
    "compare",
    "coss",
    "rips",
    "topology",
]
