import sys

import pytest


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    """Writes a module in the working directory, which is not on the path. Returns its name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one not in ("", ".")])

    def write(code):
        (tmp_path / "my_agent.py").write_text(code)
        return "my_agent"

    yield write
    sys.modules.pop("my_agent", None)
