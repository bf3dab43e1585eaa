"""Every command, with its report, on a small input, a usual one and one ten times that."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from timing import command_line, duration, run_command, scratch

# The side of a section of 500 genes, the rings in a field, and the samples in a cohort.
SIZES = ((20, 25, 4), (60, 650, 10), (190, 6500, 100))
CLUSTER = "cluster FIELD --radius 25"


@dataclass
class Inputs:
    side: int
    rings: int
    samples: int

    def path(self, name: str) -> Path:
        return scratch(f"{name}_{self.side}")

    def make(self) -> None:
        for command in (
            "simulate tissue SIDE --genes 500 --out TISSUE_FOLDER",
            "simulate field RINGS --out FIELD_FOLDER",
            "simulate field RINGS --dims 3 --out SOLID_FOLDER",
            "simulate tissue --genes 2000 --planted 100 --out COHORT_FOLDER",
            "coss COHORT --no-report --out SCORED",
        ):
            run_command(*self.words(command))
        copies = [self.path(f"sample{at}") for at in range(self.samples)]
        for copy in copies:
            shutil.copytree(self.path("scored"), copy)
        rows = (f"{copy},{'ab'[at % 2]}\n" for at, copy in enumerate(copies))
        self.path("sheet").write_text("path,group\n" + "".join(rows))
        points = np.loadtxt(self.file("field"), delimiter=",", skiprows=1, usecols=(0, 1))
        np.savetxt(self.path("points"), points, "%.3f")
        cells = pd.read_csv(self.file("tissue"))
        cells[["x", "y"]] += np.random.default_rng(0).uniform(-0.5, 0.5, (len(cells), 2))
        cells.insert(3, "zone", pd.cut(cells.y, 6, labels=list("abcdef")))
        cells.to_csv(self.path("cells"), index=False)
        rng, width = np.random.default_rng(0), 450 * self.rings**0.5
        centres = rng.uniform(0, width, (self.rings, 2)).repeat(15, axis=0)
        molecules = np.r_[rng.normal(centres, 25), rng.uniform(0, width, centres.shape)]
        blinks = rng.normal(molecules.repeat(rng.geometric(0.2, len(molecules)), axis=0), 13)
        np.savetxt(self.path("blinking"), blinks, "%.2f", ",", header="x,y", comments="")

    def file(self, name: str) -> Path:
        if name == "cells":
            return self.path(name)
        is_section = name in ("tissue", "cohort")
        return self.path(name) / ("tissue.csv" if is_section else "localisations.csv")

    def words(self, command: str) -> Iterator[object]:
        """The command's words, with those in capitals filled in."""
        for word in command.split():
            name = word.lower().removesuffix("_folder")
            if word == "SIDE":
                yield from ("--columns", self.side, "--rows", self.side)
            elif word == "RINGS":
                yield from ("--count", self.rings)
            elif word in ("TISSUE", "COHORT", "FIELD", "SOLID"):
                yield self.file(name)
            else:
                yield self.path(name) if word.isupper() else word


COMMANDS = (
    "simulate tissue SIDE --genes 500",
    "coss TISSUE",
    "coss TISSUE --no-p-values",
    "coss TISSUE --no-p-values --mass 0.01",
    "coss TISSUE --no-p-values --mass 0.5",
    "coss TISSUE --no-p-values --bin 2",
    "coss CELLS",
    "coss CELLS --covariates zone",
    "compare SHEET",
    "simulate field RINGS",
    "cluster FIELD",
    "cluster SOLID",
    "cluster BLINKING",
    "cluster FIELD --merge-blinks 50 --annotate",
    "correlation FIELD",
    f"{CLUSTER} --prominence 10",
    f"{CLUSTER} --method dbscan --min-points 10",
    "cluster FIELD --graph knn --neighbours 20",
    "cluster FIELD --graph delaunay",
    "sweep FIELD --radii 15,25 --thresholds 5,10,20 --truth true_cluster",
    "topology FIELD --group-by true_cluster --replicates 10",
    "topology SOLID --group-by true_cluster --replicates 10",
    "rips POINTS",
)


def compare() -> None:
    print("\n| Command | Small | Usual | Ten times | Growth | Gain from a second thread |")
    print("|---|---|---|---|---|---|")
    sizes = [Inputs(*size) for size in SIZES]
    for inputs in sizes:
        inputs.make()
    for command in COMMANDS:
        run = command if command.startswith("rips") else f"{command} --out RESULTS"
        times = [command_line(2, *inputs.words(run)).seconds for inputs in sizes]
        alone = command_line(1, *sizes[-1].words(run)).seconds
        shown = " ".join(word for word in command.split() if word not in ("SIDE", "RINGS"))
        ratios = (f"{times[2] / times[1]:.1f}", f"{alone / times[2]:.2f}")
        print("| " + " | ".join((f"`{shown}`", *map(duration, times), *ratios)) + " |", flush=True)
