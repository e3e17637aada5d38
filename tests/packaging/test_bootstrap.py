"""bootstrap.py, on a tiny project whose libraries come from a folder of wheels."""

import ast
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import bootstrap

ANY_SYSTEM, OTHER_SYSTEM = "py3-none-any", "py3-none-linux_vax"
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "tiny"
version = "1"
dependencies = ["Large_Library>=2.6,<4", "elsewhere; sys_platform == 'vax'"]
optional-dependencies.dev = ["tool"]
"""
BACKEND = """
import os, shutil

def build_editable(wheel_directory, *settings, **more):
    return os.path.basename(shutil.copy("tiny-1-py3-none-any.whl", wheel_directory))
"""


def write_wheel(folder, name, version, tag=ANY_SYSTEM, needs=()):
    about = [f"Name: {name}", f"Version: {version}", "Provides-Extra: dev"]
    about += [f"Requires-Dist: {need}" for need in needs]
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w") as wheel:
        wheel.writestr(f"{info}/METADATA", "\n".join(["Metadata-Version: 2.1", *about]))
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}")
        wheel.writestr(f"{info}/RECORD", "")


class Project:
    """Its pins are large-library 3.0, small 2.0 and tool 1.0. No network is used."""

    def __init__(self, folder):
        self.folder, self.wheels = folder, folder / "wheels"
        bases = dict.fromkeys(("base", "platbase"), str(folder / ".venv"))
        self.libraries = Path(sysconfig.get_path("purelib", "venv", bases))
        self.wheels.mkdir()
        shutil.copy(bootstrap.__file__, folder)
        (folder / "pyproject.toml").write_text(PYPROJECT)
        (folder / "backend.py").write_text(BACKEND)
        (folder / "requirements.txt").write_text("large-library==3.0\nsmall==2.0\ntool==1.0\n")
        write_wheel(folder, "tiny", "1", needs=["large-library>=2.6,<4", "tool; extra == 'dev'"])

    def offer(self, **tags_by_version):
        for name, tags in ({"tool": {"1.0": ANY_SYSTEM}} | tags_by_version).items():
            for version, tag in tags.items():
                write_wheel(self.wheels, name, version, tag, ["small"] * (name == "large_library"))

    def begin_venv(self):
        """With the tests' own pip, since giving it one takes longer than all the rest."""
        venv.create(self.folder / ".venv", symlinks=os.name != "nt")
        shutil.copytree(Path(find_spec("pip").origin).parent, self.libraries / "pip")

    def install(self):
        env = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        env |= {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        env |= {"PIP_INDEX_URL": (self.folder / "index").as_uri()}
        for wheel in self.wheels.iterdir():
            page = self.folder / "index" / wheel.name.split("-")[0].replace("_", "-") / "index.html"
            page.parent.mkdir(parents=True, exist_ok=True)
            with page.open("a") as file:
                print(f'<a href="{wheel.as_uri()}">{wheel.name}</a>', file=file)
        command = [sys.executable, self.folder / "bootstrap.py", "install"]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    def installed(self):
        names = {path.stem for path in self.libraries.glob("*.dist-info")}
        return {name for name in names if not name.startswith(("pip-", "setuptools-"))}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_it_imports_only_the_standard_library(pytestconfig):
    nodes = list(ast.walk(ast.parse((pytestconfig.rootpath / "bootstrap.py").read_text())))
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "venv" in names
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == set()


def test_it_explains_itself_with_nothing_installed(pytestconfig):
    command = [sys.executable, "-I", "-S", pytestconfig.rootpath / "bootstrap.py", "--help"]
    assert "python bootstrap.py demo" in subprocess.check_output(command, text=True)


def test_it_makes_an_environment_with_the_pins_once(project):
    newer = {"3.0": ANY_SYSTEM, "3.1": ANY_SYSTEM}
    project.offer(large_library=newer, small={"2.0": ANY_SYSTEM, "2.1": ANY_SYSTEM})
    result = project.install()
    assert result.returncode == 0, result.stderr
    assert project.installed() == {"tiny-1", "large_library-3.0", "small-2.0", "tool-1.0"}
    assert "untested" not in result.stderr
    assert project.install().stderr == ""


@pytest.mark.parametrize(
    ("large_tag", "small_tag", "unfit", "chosen"),
    [
        (OTHER_SYSTEM, ANY_SYSTEM, "large-library", {"large_library-2.10", "small-2.0"}),
        (ANY_SYSTEM, OTHER_SYSTEM, "small", {"large_library-3.0", "small-1.0"}),
    ],
)
def test_where_a_pin_has_no_wheel_it_takes_the_ranges_and_says_so(
    project, large_tag, small_tag, unfit, chosen
):
    project.begin_venv()
    large = {"2.10": ANY_SYSTEM, "3.0": large_tag, "4.0": ANY_SYSTEM}
    project.offer(large_library=large, small={"1.0": ANY_SYSTEM, "2.0": small_tag})
    result = project.install()
    assert result.returncode == 0, result.stderr
    assert f"The tested versions of {unfit} are not built for Python 3." in result.stderr
    assert project.installed() == {"tiny-1", "tool-1.0", *chosen}


def test_where_nothing_in_a_range_fits_it_says_what_is_needed_and_downloads_nothing(project):
    project.begin_venv()
    project.offer(large_library={"2.2.2": ANY_SYSTEM, "3.0": OTHER_SYSTEM})
    result = project.install()
    assert result.returncode == 1
    _, fault, *advice = result.stderr.splitlines()
    assert fault.startswith("Nothing was installed. There is no build of large-library>=2.6,<4 for")
    assert advice == bootstrap.SUPPORTED.splitlines()
    assert project.installed() == set()


def test_an_index_that_does_not_answer_is_not_blamed_on_the_system(project):
    project.begin_venv()
    result = project.install()
    assert result.returncode == 1
    assert "Check the network and pip's settings" in result.stderr


def test_on_a_python_that_is_too_new_it_names_the_newest_that_will_do(project, monkeypatch):
    system = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    project.offer(large_library={"2.9": f"cp313-cp313-{system}", "3.0": f"cp314-cp314-{system}"})
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", project.wheels.as_uri())
    monkeypatch.setattr(bootstrap, "PYTHON", Path(sys.executable))
    monkeypatch.setattr(bootstrap, "PIP", [sys.executable, "-m", "pip"])
    monkeypatch.setattr(bootstrap, "THIS_PYTHON", (3, 15))
    advice = bootstrap.what_is_needed({"large-library": ">=2.6"}, index_answers=True)
    assert advice.endswith("Run this with the standard build of Python 3.14, which has them.")


@pytest.mark.parametrize(("is_finished", "is_kept"), [(False, False), (True, True)])
def test_what_another_python_left_unfinished_is_made_anew(
    project, monkeypatch, is_finished, is_kept
):
    project.begin_venv()
    folder, made = project.folder / ".venv", []
    if is_finished:
        (folder / "stamp").touch()
    monkeypatch.setattr(bootstrap, "VENV", folder)
    monkeypatch.setattr(bootstrap, "STAMP", folder / "stamp")
    python = folder / bootstrap.PYTHON.relative_to(bootstrap.ROOT / ".venv")
    monkeypatch.setattr(bootstrap, "PYTHON", python)
    monkeypatch.setattr(bootstrap, "PIP", [python, "-m", "pip"])
    monkeypatch.setattr(bootstrap, "describe", str)  # Their paths differ, so now they do.
    monkeypatch.setattr(venv, "create", lambda path, **_: made.append(path))
    bootstrap.prepare_venv()
    assert (folder.exists(), made) == (is_kept, [] if is_kept else [folder])


def test_every_pin_of_ours_is_within_its_range():
    pins, ranges = bootstrap.read_pins(), bootstrap.read_ranges()
    assert ranges["django"] == ">=5.2,<5.3"
    pinned = ranges.keys() & pins.keys()
    assert [name for name in pinned if not bootstrap.is_within(pins[name], ranges[name])] == []
