"""What surrounds a native call: its keywords, its progress and the wording of its errors."""

import os
import re
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from ._options import RunOptions

QUIET_SECONDS = 1.0
MAX_THREADS = 1024
# The options that Python names otherwise than the command does.
RENAMED = {"sample-column": "library_key", "format": "distance_matrix"}
# An option and its placeholder, outside the backticks that quote the user's own text.
OPTION = re.compile(r"`[^`]*`|(?<![\w-])--([a-z][a-z-]*)(?: <[^>]*>|\[=<[^>]*>\])?")


def _as_keyword(match: re.Match[str]) -> str:
    return RENAMED.get(match[1], match[1].replace("-", "_")) if match[1] else match[0]


def whole_number(name: str, value: object, least: int = 0, most: int = 2**64 - 1) -> int:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise ValueError(f"{name} is {value!r}, but must be a whole number from {least} to {most}")
    return int(value)


class Run:
    """The context of native calls. They call `tick` every 50 ms, on the caller's thread."""

    def __init__(self, task: str, options: Mapping[str, Any], known: type = RunOptions) -> None:
        for name in options:
            if name not in known.__annotations__:
                raise TypeError(f"{task}() got an unexpected keyword argument {name!r}")
        threads = options.get("threads")
        self.threads = 0 if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        self.seed = whole_number("seed", options.get("seed", 0))
        self._task = task
        self._progress = options.get("progress")
        if self._progress is None:
            self._progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._started, self._line = time.monotonic(), ""

    def tick(self, done: int, total: int) -> None:
        seconds = time.monotonic() - self._started
        if callable(self._progress):
            self._progress(done, total)
        elif self._progress and seconds > QUIET_SECONDS:
            share = f", {done / total:.0%} of this step" if done < total else ""
            self._show(f"{self._task}: {seconds:.0f} s{share}")

    def _show(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line:{len(self._line)}}", end="" if line else "\r", file=sys.stderr)
            sys.stderr.flush()
            self._line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._show("")
        if type(error) is ValueError:
            error.args = (OPTION.sub(_as_keyword, str(error)),)


def _words(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        # The readers take flags as the numbers 0 and 1.
        return [
            f"{column}={int(one) if isinstance(one, bool | np.bool_) else one}"
            for column, values in value.items()
            for one in _each(values)
        ]
    return [
        str(one).lower() if isinstance(one, bool | np.bool_) else str(one) for one in _each(value)
    ]


def _each(value: Any) -> Iterable[Any]:
    if isinstance(value, os.PathLike):
        return [os.fspath(value)]
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def keywords(options: Mapping[str, Any]) -> dict[str, list[str]]:
    """Each option's values as a command line would have them. `None` leaves the default."""
    given = {
        name: value
        for name, value in options.items()
        if value is not None and name not in RunOptions.__annotations__
    }
    words = {name.replace("_", "-"): _words(value) for name, value in given.items()}
    # An empty choice would otherwise mean no restriction at all.
    conditions = given.get("where", {})
    chosen = conditions.values() if isinstance(conditions, Mapping) else []
    if words.get("only-features") == [] or any(not list(_each(values)) for values in chosen):
        raise ValueError("only_features and where must choose at least one value")
    return words
