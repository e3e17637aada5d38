#!/usr/bin/env python3
"""Install the platform into .venv if need be, then run one of its commands.

python bootstrap.py demo      generate the example study and serve it
python bootstrap.py test      run the tests; further arguments go to pytest
python bootstrap.py install   only install
python bootstrap.py COMMAND   any other `studyplatform` command
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = [str(PYTHON), "-m", "pip"]
STAMP = VENV / "installed.sha256"
OLDEST_PYTHON, THIS_PYTHON = (3, 11), sys.version_info[:2]
WHEELS_ONLY = "--only-binary=:all:"  # Building torch or FFmpeg from source would fail, and late.
DESCRIBE_PYTHON = """
import platform, sys, sysconfig
kind = " free-threaded" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
kind += "" if sys.maxsize > 2**32 else " 32-bit"
print(f"Python {platform.python_version()}{kind} on {platform.platform()}")
"""
SUPPORTED = """\
They are built for 64-bit Python on Linux with glibc 2.28 or later, on Windows (x64), and on
Macs with Apple silicon. On Windows on Arm, use the x64 build of Python. On any other system,
use a Linux virtual machine or container. See "Supported systems" in docs/operating.md."""


def install() -> None:
    """Does nothing if the same requirements were installed from the same place before."""
    inputs = [(ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")]
    wanted = hashlib.sha256(b"".join([*inputs, os.fsencode(ROOT)])).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() == wanted:
        return
    say(f"Installing into {VENV}. This takes a few minutes, once.")
    try:
        prepare_venv()
        STAMP.unlink(missing_ok=True)
        if unfit := install_pins():
            say(
                f"The tested versions of {', '.join(unfit)} are not built for {describe(PYTHON)}.\n"
                "Installing the newest that fit the ranges in pyproject.toml, which are untested."
            )
            pip_install("--editable", ".[dev]")
        else:
            pip_install("--no-deps", "--no-build-isolation", "--editable", ".")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"The installation failed ({error}). Mend the cause above and run this again.")
    STAMP.write_text(wanted)


def prepare_venv() -> None:
    """Make .venv anew if it is broken, or if another Python began it and did not finish."""
    works = PYTHON.exists() and not subprocess.call([*PIP, "-V"], stdout=subprocess.DEVNULL)
    if not (works and (STAMP.exists() or describe(PYTHON) == describe(Path(sys.executable)))):
        shutil.rmtree(VENV, ignore_errors=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")


def install_pins() -> list[str]:
    """Install requirements.txt, or else return the names of its pins that have no wheel here.

    pip finds that a wheel is lacking only after it has downloaded those before it. So the index is
    first asked about the libraries that pyproject.toml names, among which are the large ones.
    """
    offline = [*PIP, "install", "--no-compile", WHEELS_ONLY, "--no-index", "-r", "requirements.txt"]
    if subprocess.run(offline, cwd=ROOT, capture_output=True).returncode == 0:
        return []  # They were all there already.
    pins, ranges = read_pins(), read_ranges()
    offered = versions_offered(list(ranges))
    if lacking := out_of_range(ranges, offered):
        sys.exit(what_is_needed({name: ranges[name] for name in lacking}, any(offered.values())))
    if unfit := not_offered(pins, offered):
        return unfit
    try:
        pip_install("-r", "requirements.txt")
    except subprocess.CalledProcessError:
        say("Looking for a tested version that is not built for this system.")
        offered = versions_offered([name for name in pins if name not in ranges])
        if not (any(offered.values()) and (unfit := not_offered(pins, offered))):
            raise
    return unfit


def pip_install(*arguments: str) -> None:
    # Most of torch is never imported, and compiling it all would take longer than unpacking.
    command = [*PIP, "install", "--no-compile", WHEELS_ONLY, *arguments]
    subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def read_pins() -> dict[str, str]:
    """The version of each library in requirements.txt, by name."""
    text = (ROOT / "requirements.txt").read_text("utf-8")
    pins = re.findall(r"^([\w.-]+)==([^\s;]+)", text, re.MULTILINE)
    return {normal_name(name): version for name, version in pins}


def read_ranges() -> dict[str, str]:
    """The range, such as `>=2,<3`, of each library and development tool that every system needs."""
    import tomllib  # Not at the top, where an old Python would fail before it is told why.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    found = (re.fullmatch(r"([\w.-]+)(?:\[.*\])?([^;]*)", line) for line in lines)
    return {normal_name(match[1]): match[2] for match in found if match}


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def versions_offered(names: list[str], *options: str) -> dict[str, list[str]]:
    """For each library, the versions with a wheel for this system. Nothing is downloaded.

    It asks pip, which knows the system's wheel tags and the user's own index.
    """

    def versions_of(name: str) -> list[str]:
        command = [*PIP, "index", "versions", WHEELS_ONLY, *options, name]
        env = os.environ | {"PIP_QUIET": "0"}
        answer = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
        listed = re.search(r"^Available versions: (.+)", answer.stdout, re.MULTILINE)
        return [version.split("+")[0] for version in listed[1].split(", ")] if listed else []

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(names, pool.map(versions_of, names), strict=True))


def not_offered(pins: dict[str, str], offered: dict[str, list[str]]) -> list[str]:
    return [name for name in offered if name in pins and pins[name] not in offered[name]]


def out_of_range(ranges: dict[str, str], offered: dict[str, list[str]]) -> list[str]:
    return [name for name in ranges if not any(is_within(v, ranges[name]) for v in offered[name])]


def is_within(version: str, bounds: str) -> bool:
    """Whether it meets the bounds written with `>=` and `<`. Any other kind is left to pip."""

    def numbers(text: str) -> list[int]:
        return [*map(int, re.findall(r"\d+", text)), 0, 0, 0][:4]

    limits = re.findall(r"(>=|<) *([\d.]+)", bounds)
    return all((numbers(version) >= numbers(limit)) == (sign == ">=") for sign, limit in limits)


def what_is_needed(lacking: dict[str, str], index_answers: bool) -> str:
    """The message for a system on which no version in these ranges has a wheel."""
    if not index_answers:
        return (
            "pip finds no library at all. Check the network and pip's settings, then run this "
            f"again. To see pip's own message: {' '.join(PIP)} index versions django"
        )
    names = ", ".join(name + bounds for name, bounds in lacking.items())
    fault = f"Nothing was installed. There is no build of {names} for {describe(PYTHON)}."
    if is_under_rosetta():
        return f"{fault}\nThis Python runs as an Intel program. Use one built for Apple silicon."
    for minor in range(THIS_PYTHON[1], OLDEST_PYTHON[1] - 1, -1):
        other = [f"--python-version=3.{minor}", f"--abi=cp3{minor}"]
        if not out_of_range(lacking, versions_offered(list(lacking), *other)):
            return f"{fault}\nRun this with the standard build of Python 3.{minor}, which has them."
    return f"{fault}\n{SUPPORTED}"


def is_under_rosetta() -> bool:
    question = "/usr/sbin/sysctl -in sysctl.proc_translated"
    return sys.platform == "darwin" and subprocess.getoutput(question) == "1"


def describe(python: Path) -> str:
    return subprocess.check_output([python, "-c", DESCRIBE_PYTHON], text=True).strip()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def hand_on(module: str, arguments: list[str]) -> None:
    command = [str(PYTHON), "-P", "-m", module, *arguments]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no exec; Ctrl+C is for the child.
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(__doc__)
        return
    if THIS_PYTHON < OLDEST_PYTHON:
        sys.exit(f"Python 3.11 or later is needed; this is {sys.version.split()[0]}.")
    install()
    if arguments[0] == "test":
        os.chdir(ROOT)
        side_by_side = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
        side_by_side.append("--no-loadscope-reorder")  # The tests put their longest files first.
        hand_on("pytest", [*side_by_side, *arguments[1:]])
    elif arguments != ["install"]:
        os.environ.setdefault("STUDYPLATFORM_DATA", str(ROOT / "studyplatform-data"))
        hand_on("studyplatform", arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
