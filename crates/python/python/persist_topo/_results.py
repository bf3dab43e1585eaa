"""Results, and their tables and figures."""

import base64
import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ._calls import Run
from ._native import Found

Frames = dict[str, pd.DataFrame | None]


def to_array(column: tuple[str, Any, bytearray | None]) -> Any:
    dtype, values, missing = column
    if dtype == "object":
        return np.array(values, dtype=object)
    array = np.frombuffer(values, dtype)
    if missing is None:
        return array
    nullable = pd.arrays.BooleanArray if dtype == "bool" else pd.arrays.IntegerArray
    return nullable(array, np.frombuffer(missing, bool))


def to_frame(table: list[tuple[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: to_array(column) for name, column in table}, copy=False)


@dataclass(frozen=True)
class Figure:
    """One of a report's figures. It shows in a notebook, and `svg` is a whole SVG document."""

    title: str
    caption: str = field(repr=False)
    svg: str = field(repr=False)

    def _repr_html_(self) -> str:
        # As an image, its ids cannot clash with those of another figure on the page.
        source = "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()
        title = escape(self.title)
        return (
            f'<figure><img src="{source}" alt="{title}" style="max-width:100%">'
            f"<figcaption><b>{title}.</b> {escape(self.caption)}</figcaption></figure>"
        )


class _Tables(Mapping[str, pd.DataFrame]):
    """Tables by name, of which any that is `None` is fetched when it is asked for."""

    def __init__(self, frames: Frames, fetch: Callable[[], Frames]) -> None:
        self._frames, self._fetch = frames, fetch

    def __getitem__(self, name: str) -> Any:
        if self._frames[name] is None:
            self._frames[name] = self._fetch()[name]
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return f"Tables: {', '.join(self)}"


class Result:
    """What the command would write in its folder. Each part is made when it is first used.

    In a notebook, a result shows its findings and figures.
    """

    def __init__(self, found: Found, run: Run) -> None:
        self._found, self._threads = found, run.threads or None
        #: What the reader chose and left out, in words.
        self.reading, cautions = found.reading()
        for caution in cautions:
            warnings.warn(caution, stacklevel=4)

    def _run(self, task: str) -> Run:
        return Run(task, {"threads": self._threads, "progress": False})

    def _gather(self, skipped: str = "") -> tuple[dict[str, Any], list[str], Frames]:
        with self._run("tables") as run:
            summary, findings, tables = self._found.contents(skipped, run)
        frames = {name: None if table is None else to_frame(table) for name, table in tables}
        return json.loads(summary), findings, frames

    @cached_property
    def _contents(self) -> tuple[dict[str, Any], list[str], Frames]:
        # That table repeats every detection's coordinates, and is seldom wanted.
        return self._gather(skipped="labels")

    @property
    def summary(self) -> dict[str, Any]:
        """The parameters, the automatic choices and the counts of `summary.json`."""
        return self._contents[0]

    @property
    def findings(self) -> list[str]:
        """The report's sentences, of which the first is the headline."""
        return self._contents[1]

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Each CSV file's table, by a name such as `features`, `clusters` or `bars`."""
        return _Tables(self._contents[2], lambda: self._gather()[2])

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The report's figures, by the names of their files."""
        with self._run("figures") as run:
            return {stem: Figure(*parts) for stem, *parts in self._found.figures(run)}

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `report.html`, the tables, the figures and `summary.json` as the command does.

        They replace those of an earlier run in one step. Changes to `tables` are not written.
        """
        with self._run("save") as run:
            self._found.save(folder, run)

    def __repr__(self) -> str:
        return "\n".join([*self.findings, repr(self.tables)])

    def _repr_html_(self) -> str:
        sentences = "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
        body = sentences + "".join(figure._repr_html_() for figure in self.figures.values())
        # These classes keep MathJax from reading dollar signs in names.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class FieldResult(Result):
    """The result of `cluster` or `topology`."""

    _index: pd.Index

    @cached_property
    def labels(self) -> pd.Series:
        """Each input row's cluster, in input order and with the input's index.

        Clusters count from 1 and noise is 0. A row that was left out, as by a filter, is `<NA>`.
        With `group_by`, a label is the group's name, or empty.
        """
        with self._run("labels") as run:
            labels = to_array(self._found.labels(len(self._index), run))
        return pd.Series(labels, index=self._index, name="cluster", copy=False)
