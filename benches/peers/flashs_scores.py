"""FlashS as a peer of the quality benchmark, which sends sections and reads back scores."""

import sys
from contextlib import suppress

import numpy as np
from flashs import FlashS

import sections


def _unit(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values)
    return (values - values.min()) / (np.ptp(values) or 1)


def answer() -> None:
    points, counts, normalise = sections.read(sys.stdin.buffer)
    found = FlashS(normalize=normalise).fit(points).test(counts)
    scores = _unit(found.effect_size) + _unit(-np.log(np.maximum(found.pvalues, 1e-300)))
    sys.stdout.buffer.write(scores.astype("<f8").tobytes())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        while True:
            answer()
