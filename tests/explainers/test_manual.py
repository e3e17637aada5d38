"""The manual's example of a method runs, and prints what the manual says.

Those of own-agent.md and library.md are run by agents/test_conformance.py and test_commands.py.
"""

import re
import subprocess
import sys


def test_the_method_in_the_manual_prints_what_the_manual_shows(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "own-method.md").read_text("utf-8")
    [code, printed] = re.findall(r"```\w+\n(.*?)```", manual, re.S)[:2]
    (tmp_path / "stakes.py").write_text(code, "utf-8")
    command = [sys.executable, "-X", "utf8", "stakes.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert result.stdout == printed
