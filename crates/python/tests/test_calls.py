"""Keywords, progress, threads and signals."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import persist_topo as pt
from persist_topo import _calls, _native

# For files and several inputs, or arguments of the functions themselves.
NOT_KEYWORDS = {
    "coss": "annotations count-column covariates each-sample encoding feature-column hd-bin layer "
    "min-quality only-features-file positions ppm sample-column skip-features-file spectrum-norm "
    "well-column",
    "cluster": "annotate encoding",
    "topology": "annotate encoding",
}


@pytest.mark.parametrize(
    ("name", "known"),
    [("coss", pt.CossOptions), ("cluster", pt.ClusterOptions), ("topology", pt.TopologyOptions)],
)
def test_the_typed_keywords_are_the_commands_options(name: str, known: type) -> None:
    typed = {key.replace("_", "-") for key in known.__annotations__} - {
        *pt.RunOptions.__annotations__
    }
    assert typed == {*_native.option_names(name)} - {*NOT_KEYWORDS[name].split()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 1, "min_points": 3}, "^min_points has no effect"),
        ({"group_by": "frame", "radius": 1}, "'group_by' cannot be used with 'radius'$"),
        ({"method": "kmeans"}, "invalid value 'kmeans' for 'method'.*dbscan"),
        ({"radius": float("nan")}, "radius is NaN"),
        ({"radius": -1}, "radius is -1"),
        ({"truth": "--my-column"}, "no column `--my-column`"),
        ({"threads": 0}, "threads is 0"),
        ({"seed": -1}, "seed is -1"),
    ],
)
def test_bad_options_are_named_as_keywords(
    field: pd.DataFrame, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(ValueError, match=message):
        pt.cluster(field, **options)


def test_the_version_is_the_librarys(field: pd.DataFrame) -> None:
    assert pt.cluster(field).summary["version"] == pt.__version__


def test_other_mistakes(field: pd.DataFrame, tmp_path: Path) -> None:
    with pytest.raises(TypeError, match="unexpected keyword argument 'replicates'"):
        pt.cluster(field, replicates=3)  # type: ignore[call-arg]
    with pytest.raises(ValueError, match="at least one value"):
        pt.coss(np.eye(2), np.eye(2), only_features=[])
    with pytest.raises(FileNotFoundError, match="absent.csv"):
        pt.cluster(field, region=tmp_path / "absent.csv")


def endless(field: pd.DataFrame, **options: Any) -> None:
    """Takes hours unless it is cancelled."""
    copies = pd.concat([field[:60].assign(copy=copy) for copy in range(2000)])
    pt.topology(copies, group_by="copy", replicates=20_000, persistence=1, **options)


def test_ctrl_c_cancels_while_other_threads_run(field: pd.DataFrame) -> None:
    is_working = threading.Event()

    def interrupt() -> None:
        is_working.wait()
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless(field, progress=lambda done, total: is_working.set() if total else None)
    signal.signal(signal.SIGINT, previous)


def test_an_error_in_the_callback_cancels(field: pd.DataFrame) -> None:
    def stop(done: int, total: int) -> None:
        if total:
            raise InterruptedError(done <= total)

    with pytest.raises(InterruptedError, match="True"):
        endless(field, progress=stop)


def test_progress_is_shown_and_cleared(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(_calls, "QUIET_SECONDS", -1)
    for shows in (None, True):
        with _calls.Run("coss", {"progress": shows}) as run:
            run.tick(1, 4)
    _, line, blank, end = capsys.readouterr().err.split("\r")
    assert line.endswith("25% of this step") and (blank, end) == (" " * len(line), "")


def labels(field: pd.DataFrame, threads: int | None = None) -> list[int]:
    return pt.cluster(field, threads=threads).labels.tolist()


@pytest.mark.skipif(sys.platform != "linux", reason="fork is the default only there")
def test_a_forked_process_gives_the_same_on_any_threads(field: pd.DataFrame) -> None:
    expected = labels(field)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.starmap_async(labels, [(field, None), (field, 1), (field, 3)]).get(120)
    assert found == [expected] * 3


def test_only_numpy_and_pandas_are_needed() -> None:
    code = (
        "import sys; sys.modules.update(scipy=None, anndata=None, h5py=None)\n"
        "import numpy as np, persist_topo as pt\n"
        "points = np.indices((9, 9)).reshape(2, -1).T\n"
        "pt.coss(points, points), pt.cluster(points).figures, pt.rips(points)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
