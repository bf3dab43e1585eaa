from os import PathLike
from typing import Any, TypeAlias, final

from ._calls import Run
from ._inputs import Parts, Source

__all__ = [
    "VERSION",
    "Found",
    "combine",
    "compare",
    "coss",
    "field",
    "option_names",
    "rips",
    "samples",
]

_Keywords: TypeAlias = dict[str, list[str]]
_Column: TypeAlias = tuple[str, Any, bytearray | None]
_Table: TypeAlias = list[tuple[str, _Column]]

VERSION: str

@final
class Found:
    def reading(self) -> tuple[str, list[str]]: ...
    def contents(
        self, skipped: str, run: Run
    ) -> tuple[str, list[str], list[tuple[str, _Table | None]]]: ...
    def figures(self, run: Run) -> list[tuple[str, str, str, str]]: ...
    def save(self, folder: str | PathLike[str], run: Run) -> None: ...
    def labels(self, rows: int, run: Run) -> _Column: ...

def option_names(command: str) -> list[str]: ...
def samples(parts: Parts, options: _Keywords, run: Run) -> list[str]: ...
def coss(
    parts: Parts, options: _Keywords, has_figures: bool, run: Run
) -> tuple[Found, list[int], list[int] | None]: ...
def combine(results: list[tuple[str, Found]], run: Run) -> _Table: ...
def field(
    command: str, name: str, columns: list[tuple[str, Source]], options: _Keywords, run: Run
) -> Found: ...
def rips(
    array: Source,
    format: str | None,
    max_dim: int,
    max_scale: float,
    megabytes: int | None,
    run: Run,
) -> _Table: ...
def compare(
    results: list[Found],
    design: list[tuple[str, str, list[str | None]]],
    options: _Keywords,
    run: Run,
) -> Found: ...
