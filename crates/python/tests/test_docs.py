import re
from pathlib import Path
from typing import Any

import pytest

from support import REPOSITORY


def test_the_examples_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    page = (REPOSITORY / "docs/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["called"] == ["corner"]
    assert names["ranked"].sort_values("rank")["feature"].iloc[0] == "corner"
    assert names["pores"].tables["clusters"]["shape"].tolist() == ["ring"] * 9
    assert (tmp_path / "pores/report.html").is_file()
