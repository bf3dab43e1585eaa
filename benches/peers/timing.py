"""Runs one side of a comparison in a process of its own, and prints the table."""

import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

BINARIES = Path("target/release")
THREAD_SETTINGS = ("RAYON_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
SCRATCH = tempfile.TemporaryDirectory()

T = TypeVar("T")
Timed = tuple[float, np.ndarray]


@dataclass
class Measured:
    seconds: float
    megabytes: float
    answer: np.ndarray


def data(name: str) -> Path:
    return Path(os.environ["PERSIST_TOPO_DATA"]) / name


def scratch(name: str) -> Path:
    return Path(SCRATCH.name) / name


def best_of(work: Callable[[], T]) -> tuple[float, T]:
    """Repeats the work for a second and at least three times, unless once takes over three."""
    begun, times = time.perf_counter(), []
    while True:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
        if min(times) > 3 or (len(times) >= 3 and time.perf_counter() - begun > 1):
            return min(times), result


def _set_threads(threads: int) -> None:
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, str(threads)))


def ours(threads: int, *job: object) -> Measured:
    _set_threads(threads)
    answer = scratch("answer")
    command = [str(word) for word in (BINARIES / "measure", answer, *job)]
    seconds, peak = map(float, subprocess.check_output(command).split())
    return Measured(seconds, peak, np.fromfile(answer, "<f8"))


def run_command(*arguments: object) -> None:
    command = [str(word) for word in (BINARIES / "persist-topo", *arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(command)}: {done.stderr}")


def command_line(threads: int, *arguments: object) -> Measured:
    """The whole process, from its start to its exit."""
    _set_threads(threads)
    seconds, _ = best_of(lambda: run_command(*arguments))
    return Measured(seconds, float("nan"), np.empty(0))


def megabytes() -> float:
    """This process's peak memory."""
    return float(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def _measure(job: Callable[..., Timed], arguments: tuple[object, ...]) -> Measured:
    seconds, answer = job(*arguments)
    return Measured(seconds, megabytes(), answer)


def peer(
    threads: int, job: Callable[..., Timed], *arguments: object, limit: float = 600
) -> Measured:
    """Raises multiprocessing.TimeoutError after `limit` seconds."""
    _set_threads(threads)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(_measure, (job, arguments)).get(limit)


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{float(f'{value:.3g}'):g} {unit}"


def _side(side: Measured) -> str:
    memory = "" if np.isnan(side.megabytes) else f", {side.megabytes:.0f} MB"
    return duration(side.seconds) + memory


def header() -> None:
    print("| Work | Threads | persist-topo | Against | Its time | Ratio | Answers |")
    print("|---|---|---|---|---|---|---|")


def row(work: str, threads: int, us: Measured, name: str, them: Measured, answers: str) -> None:
    ratio = them.seconds / us.seconds
    shown = f"{ratio:.0f}" if ratio >= 20 else f"{ratio:.1f}" if ratio >= 3 else f"{ratio:.2f}"
    cells = (work, threads, _side(us), name, _side(them), shown, answers)
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def require(agrees: object, work: str) -> None:
    if not agrees:
        raise SystemExit(f"{work}: the answers differ")
