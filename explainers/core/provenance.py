"""What decides a run's result, and the rule that a folder holds one run."""

import hashlib
import inspect
import math
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle

from explainers.core.errors import ExplainerError
from explainers.core.files import as_json, read_config, write_json

RECORD = "run.json"
MAX_RECORD_BYTES = 10_000_000
UNKNOWN = "unknown-"
"""Begins the digest of something that cannot be told from others of its kind."""
GROWING = ("settings", "versions")
"""Parts of a record to which a later release may add names."""


def claim_folder(out: Path, record: Mapping[str, Any], outputs: Iterable[str]) -> None:
    """Write a run's record into its folder, unless that holds another run or its `outputs`.

    So results are never overwritten, and another run's saved units never mixed into ours.
    """
    if (out / RECORD).exists():
        before = read_config(out / RECORD, MAX_RECORD_BYTES)
        shared = [name for name in record if name in before]
        differing = [name for name in shared if not _agree(name, before[name], record[name])]
        if differing or before.get("method") != record.get("method") or not shared:
            raise ExplainerError(_holds_another(out, differing or ["work"], record))
    elif any(has_content(out / name) for name in outputs):
        raise ExplainerError(f"{out} already holds explanations. Choose another folder.")
    write_json(out / RECORD, record)


def release_folder(out: Path) -> None:
    """Remove the record of a run that made nothing, so that the next may have other settings."""
    (out / RECORD).unlink(missing_ok=True)


def has_content(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size > 0


def code_digest(code: Any) -> str:
    """A hash of a function or an object: of its source, and of the values that it holds.

    One that cannot be pickled gets a new digest each time, and so never resumes another's work.
    """
    digest = hashlib.sha256()
    with suppress(OSError, TypeError):  # An importable function is pickled by its name alone.
        digest.update(inspect.getsource(code if inspect.isroutine(code) else type(code)).encode())
    try:
        digest.update(cloudpickle.dumps(code))
    except Exception:  # Locks, files and native handles each refuse in their own way.
        return UNKNOWN + secrets.token_hex(16)
    return digest.hexdigest()


def file_identity(path: Path) -> dict[str, str]:
    """The name of a file or folder with a hash of its content. Where it lies decides nothing."""
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
        with file.open("rb") as content:
            own = hashlib.file_digest(content, "sha256").hexdigest()
        digest.update(f"{file.relative_to(path).as_posix()} {own}\n".encode())
    return {"name": path.name, "sha256": digest.hexdigest()}


def recorded(setting: Any) -> Any:
    """A setting as plain data that is equal only for equal settings. A file counts by content."""
    match setting:
        case Path() if setting.exists():
            return file_identity(setting)
        case float() if not math.isfinite(setting):
            return str(setting)
        case Enum():
            return recorded(setting.value)
        case Mapping():
            return {str(recorded(name)): recorded(own) for name, own in setting.items()}
        case set() | frozenset():
            return sorted(map(recorded, setting), key=str)
        case list() | tuple():
            return [recorded(own) for own in setting]
    return code_identity(setting) if callable(setting) else as_json(setting)


def code_identity(code: Any) -> dict[str, str]:
    return {"name": getattr(code, "__name__", type(code).__name__), "sha256": code_digest(code)}


def versions(*packages: str) -> dict[str, str]:
    return {name: version(name) for name in packages}


def _agree(name: str, before: Any, now: Any) -> bool:
    if name in GROWING and isinstance(before, dict):
        return all(before[key] == now[key] for key in before.keys() & now.keys())
    return bool(before == now)


def _holds_another(out: Path, differing: list[str], record: Mapping[str, Any]) -> str:
    parts = {name: own for name in differing if isinstance(own := record.get(name), dict)}
    unknown = [name for name, own in parts.items() if str(own.get("sha256")).startswith(UNKNOWN)]
    why = f" Your {unknown[0]} cannot be pickled, so it cannot be recognised." if unknown else ""
    return (
        f"{out} holds a run with other {' and '.join(differing)}.{why} "
        "Choose another folder, or delete that one."
    )
