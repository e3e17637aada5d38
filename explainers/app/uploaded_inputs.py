"""The files that were uploaded for a job's options, in its folder of inputs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files import File

from explainers.app.options import Option, Options
from explainers.core.errors import SettingError
from explainers.core.files import write_json
from studyplatform.refusal import Refusal
from studyplatform.stimuli.archives import members_reader, zip_members

Uploads = Mapping[str, Sequence["File[Any]"]]
MAX_NAME_CHARACTERS = 60


def store_inputs(
    folder: Path, options: Mapping[str, Option], given: Options, uploads: Uploads
) -> None:
    """A file keeps its name, since a reader may go by the ending. A folder comes as a zip."""
    if "env_config" in given:
        write_json(folder / "env_config", given["env_config"])
    for name, files in uploads.items():
        for number, file in enumerate(files):
            plain = re.sub(r"[^\w.-]", "_", file.name or "")[-MAX_NAME_CHARACTERS:].lstrip(".")
            path = folder / name / f"{number:04}" / (plain or "file")
            copy_upload(file, path)
            try:
                if options[name].wants_folder:
                    _unpack(path)
            except Refusal as refusal:
                raise SettingError(name, str(refusal)) from refusal


def copy_upload(file: "File[Any]", path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as copy:
        copy.writelines(file.chunks())


def stored_paths(folder: Path, options: Mapping[str, Option], given: Options) -> Options:
    """Where the files of these options are."""
    paths: Options = {}
    for name in given.keys() & options.keys():
        if (stored := folder / name).is_file():  # Also an upload, as release 0.1.0 stored it.
            paths[name] = stored
        elif found := sorted(stored.glob("*/*")):
            paths[name] = found if options[name].is_list else found[0]
    return paths


def _unpack(archive: Path) -> None:
    """Replace a zip by a folder. If it holds nothing but one folder, that is the one."""
    packed = archive.rename(archive.parent.with_suffix(".zip"))
    with zip_members(packed, archive.name) as members:
        read, paths = members_reader(members), [*map(PurePosixPath, members)]
        if not paths or any(
            path.is_absolute() or {"..", ":"} & {*path.parts, *str(path)} for path in paths
        ):
            raise Refusal(f"{archive.name} is empty, or holds a path that leads outside it.")
        is_wrapped = len({path.parts[0] for path in paths}) == 1 and len(paths[0].parts) > 1
        for path in paths:
            target = archive.with_suffix("").joinpath(*path.parts[is_wrapped:])
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(read(str(path)))
            except OSError as error:
                raise Refusal(f"{path} cannot be unpacked: {error.strerror}.") from error
    packed.unlink()
