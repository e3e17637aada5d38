"""Turn an uploaded file into an agent's folder in our own format. Nothing in it is ever run."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from explainers.agents.file_names import DESCRIPTION, NORMALIZER, ONNX, Q_TABLE, WEIGHTS
from explainers.agents.zoo_settings import ARGUMENTS, CONFIG, STATISTICS, parse_zoo_settings
from explainers.app.guards import check_env_config, check_task_name
from explainers.app.models import Agent
from explainers.core.errors import ExplainerError, SettingError
from explainers.core.files import MAX_CONFIG_BYTES, parse_config
from studyplatform.refusal import Refusal
from studyplatform.stimuli.archives import Reader, members_reader, zip_members

UPLOAD, UPLOADED_NORMALIZER = "upload", "normalizer"
"""The files in the row's `inputs`. Its options of these names have the names they came with."""
SINGLE_FILES = (".onnx", ".npy")
STABLE_BASELINES = ("data", "policy.pth")
TELLTALES = (DESCRIPTION, STABLE_BASELINES[1], ARGUMENTS)
"""The file that marks a folder of ours, a Stable-Baselines3 zip, and an RL Zoo run."""


def check_upload(agent: Agent) -> None:
    """Refuse what can be seen to be wrong without loading the weights."""
    try:
        description = _description(agent)
    except (Refusal, ExplainerError) as error:
        raise SettingError("file", str(error)) from error
    if not (agent.options.get("task") or description.get("task")):
        raise SettingError(
            "task", "The file does not say which task the agent plays. Name it here."
        )


def unpack_upload(row: Agent) -> str:
    """Try the agent against its task, and save it with that task in the row's `out`."""
    from explainers.agents.pairing import prepare
    from explainers.agents.storage import save_agent

    options, description = row.options, _description(row)
    normalizer = row.inputs / UPLOADED_NORMALIZER if UPLOADED_NORMALIZER in options else None
    agent: Any
    with TemporaryDirectory() as scratch:
        try:
            task, agent = prepare(
                options.get("task"),
                _extract(row, Path(scratch)),
                options.get("env_config"),
                normalizer="none" if options.get("not_normalized") else normalizer,
            )
        except ExplainerError as error:
            raise ExplainerError(_in_the_forms_words(str(error), scratch)) from error
    agent.name, agent.task, agent.env_config = row.out.name, task.name, task.env_config
    if "torch module" in agent.abilities:
        from explainers.agents.pixel_storage import save_pixel_agent

        save_pixel_agent(agent, row.out)
    else:
        record = {key: own for key, own in description.items() if key in ("training", "test")}
        save_agent(agent, row.out, record)
    fits = f"The agent was read, and its observations and actions fit the task {task.name}."
    return _in_the_forms_words(f"{fits} {task.notice}".strip(), scratch)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[tuple[PurePosixPath, Reader, set[str]]]:
    """Where the zip's one telltale is, a reader of its files, and all the paths.

    Safari unpacks a download, so even a Stable-Baselines3 zip may come back with a folder.
    """
    with zip_members(path, name) as members:
        found = [own for own in map(PurePosixPath, members) if own.name in TELLTALES]
        if len(found) != 1:
            raise Refusal(
                f"{name} must hold one agent, not {len(found)}: the files that Stable-Baselines3 "
                "saved, an RL Zoo run folder, or a folder that training wrote."
            )
        yield found[0], members_reader(members), set(members)


def _suffix(row: Agent) -> str:
    return PurePosixPath(row.options[UPLOAD]).suffix.lower()


def _description(row: Agent) -> dict[str, Any]:
    """The file's own task and settings are as much the researcher's as those of the form."""
    if _suffix(row) in SINGLE_FILES:
        return {}
    description = {}
    with _opened(row.inputs / UPLOAD, row.options[UPLOAD]) as (telltale, read, _):
        if telltale.name == DESCRIPTION:
            description = parse_config(read(str(telltale), MAX_CONFIG_BYTES), DESCRIPTION)
        elif telltale.name == ARGUMENTS:
            files = (telltale, telltale.with_name(CONFIG))
            run = parse_zoo_settings(*(read(str(file), MAX_CONFIG_BYTES) for file in files))
            description = {"task": run.env_id, "env_config": run.env_kwargs}
    if description.get("task") is not None:
        check_task_name(description["task"])
    check_env_config(description.get("env_config", {}))
    return description


def _extract(row: Agent, scratch: Path) -> Path:
    """Write only the files that are needed, under names of our own. Returns what to load."""
    upload, target = row.inputs / UPLOAD, scratch / row.out.name
    if _suffix(row) in SINGLE_FILES:
        return shutil.copyfile(upload, target.with_suffix(_suffix(row)))
    with _opened(upload, row.options[UPLOAD]) as (telltale, read, paths):
        if telltale.name in STABLE_BASELINES:
            return _repack(upload, row.options[UPLOAD], target.with_suffix(".zip"))
        target.mkdir()
        is_ours = telltale.name == DESCRIPTION
        ours = (DESCRIPTION, WEIGHTS, NORMALIZER, ONNX, Q_TABLE)
        for name in ours if is_ours else (ARGUMENTS, CONFIG, STATISTICS):
            if (inner := str(telltale.with_name(name))) in paths:
                (target / name).write_bytes(read(inner))
        if is_ours:
            return target
        final, best = f"{telltale.parent}.zip", str(telltale.parent.parent / "best_model.zip")
        model = best if final not in paths and best in paths else final
        (nested := target / "model").write_bytes(read(model))
    return _repack(nested, PurePosixPath(model).name, target.with_suffix(".zip"))


def _repack(source: Path, name: str, target: Path) -> Path:
    """Copy a Stable-Baselines3 zip's two files that matter, within the limits of an upload."""
    with _opened(source, name) as (telltale, read, _), zipfile.ZipFile(target, "w") as archive:
        for member in STABLE_BASELINES:
            archive.writestr(member, read(str(telltale.with_name(member))))
    return target


def _in_the_forms_words(message: str, scratch: str) -> str:
    message = message.replace("--normalizer none", "tick Not normalised.")
    return message.replace("with --normalizer", "as Normalizer").replace(f"{scratch}/", "")
