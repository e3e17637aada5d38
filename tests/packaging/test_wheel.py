import shutil
import subprocess
import sys
import zipfile

import pytest

PACKAGES = ("studyplatform", "explainers", "analysis", "study_content")


@pytest.fixture(scope="module")
def source(pytestconfig, tmp_path_factory):
    """A copy, since building leaves files behind and would reuse those of an earlier build."""
    root, copy = pytestconfig.rootpath, tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(
            root / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    """Built by the installed setuptools, so that nothing is downloaded."""
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    result = subprocess.run([sys.executable, "-c", build], cwd=source, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_it_holds_every_file_of_every_package(source, wheel):
    files = (path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file())
    shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert shipped == {path.relative_to(source).as_posix() for path in files}
    assert shipped >= {
        "studyplatform/participation/templates/participation/page.html",
        "studyplatform/participation/static/participation/player.js",
        "study_content/studies/acter-highway/study.yaml",
        "study_content/agents/highway-dqn/weights.safetensors",
    }


def test_it_installs_the_command(wheel):
    (name,) = (name for name in wheel.namelist() if name.endswith("entry_points.txt"))
    assert "studyplatform = studyplatform.cli:main" in wheel.read(name).decode()
