"""Finding the table, and the manifest if there is one, behind a path."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from analysis.errors import AnalysisError
from analysis.readers.delimited import SAVE_AS_CSV, check_size, parse_table, read_bytes
from analysis.readers.manifest import Manifest, parse_manifest
from analysis.readers.table import Table

MANIFEST = "export.json"
PARTICIPANTS = "participants.csv"


def read_source(path: Path) -> tuple[Table, Manifest | None]:
    try:
        return _read(path)
    except OSError as error:
        raise AnalysisError(
            f"Cannot read {error.filename or path}: {error.strerror}. "
            "Give an export folder, a zip of one, or a CSV or TSV file."
        ) from None


def _read(path: Path) -> tuple[Table, Manifest | None]:
    if path.is_dir():
        return _read_folder(path)
    if path.name in (MANIFEST, PARTICIPANTS) and path.with_name(MANIFEST).exists():
        return _read_folder(path.parent)
    if zipfile.is_zipfile(path) or path.suffix.lower() == ".zip":
        return _read_zip(path)
    return parse_table(read_bytes(path), path.name), None


def _read_folder(folder: Path) -> tuple[Table, Manifest]:
    for name in (MANIFEST, PARTICIPANTS):
        if not (folder / name).is_file():
            raise AnalysisError(
                f"{folder} is not a complete export: it has no {name}. "
                "Give the folder that the export wrote, or a CSV or TSV file."
            )
    manifest = parse_manifest(read_bytes(folder / MANIFEST))
    return parse_table(read_bytes(folder / PARTICIPANTS), PARTICIPANTS), manifest


def _read_zip(path: Path) -> tuple[Table, Manifest]:
    try:
        with zipfile.ZipFile(path) as archive:
            folder = _export_folder(archive.namelist(), path.name)
            manifest = parse_manifest(_read_member(archive, folder / MANIFEST))
            return parse_table(_read_member(archive, folder / PARTICIPANTS), PARTICIPANTS), manifest
    # zipfile raises RuntimeError for encrypted members and unknown compression methods.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise AnalysisError(
            f"{path.name} is a damaged or encrypted zip. Download it again, or unpack it first."
        ) from None


def _export_folder(names: list[str], source: str) -> PurePosixPath:
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise AnalysisError(f"{source} is a workbook, not a text table. {SAVE_AS_CSV}")
    folders = [
        member.parent
        for member in map(PurePosixPath, names)
        if member.name == MANIFEST and {str(member), str(member.parent / PARTICIPANTS)} <= {*names}
    ]
    if len(folders) != 1:
        raise AnalysisError(
            f"{source} holds {len(folders)} exports. "
            f"Give a zip with one {MANIFEST} and the {PARTICIPANTS} beside it."
        )
    return folders[0]


def _read_member(archive: zipfile.ZipFile, member: PurePosixPath) -> bytes:
    check_size(archive.getinfo(str(member)).file_size, member.name)
    return archive.read(str(member))
