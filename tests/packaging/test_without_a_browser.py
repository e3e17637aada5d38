"""The test command on a machine that has no Chromium."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("ci", "status", "message"),
    [("", 0, "BROWSER TESTS WERE SKIPPED"), ("true", 1, "CI is set, and no Chromium")],
)
def test_it_passes_loudly_except_in_ci(pytestconfig, tmp_path, ci, status, message):
    env = os.environ | {"STUDYPLATFORM_BROWSER": str(tmp_path / "missing"), "CI": ci}
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/browser"]
    result = subprocess.run(
        command, cwd=pytestconfig.rootpath, env=env, capture_output=True, text=True
    )
    assert result.returncode == status
    assert message in result.stdout
    assert "apt-get install chromium" in result.stdout
