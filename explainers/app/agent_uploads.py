"""Turn an uploaded zip into an agent in our own format. Nothing in it is ever run."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from explainers.app.guards import check_env_config, check_task_name
from explainers.app.models import Agent
from explainers.app.options import OptionError
from explainers.core.errors import ExplainerError
from explainers.core.files import MAX_CONFIG_BYTES, parse_config
from studyplatform.refusal import Refusal
from studyplatform.stimuli.archives import Reader, members_reader, zip_members

UPLOAD = "upload"
OURS = ("agent.json", "weights.safetensors")
STABLE_BASELINES = ("data", "policy.pth")


def check_upload(agent: Agent) -> None:
    """What can be seen without loading the weights."""
    try:
        with _parts(agent) as (names, read):
            description = _description(read) if names == OURS else {}
    except (Refusal, ExplainerError) as error:
        raise OptionError("file", str(error)) from error
    if not (agent.options.get("task") or description.get("task")):
        raise OptionError("task", "The file does not say which task the agent plays. Name it here.")


def unpack_upload(agent: Agent) -> str:
    """It is tried against its task, and then saved with it."""
    from explainers.agents.network import NetworkAgent
    from explainers.agents.storage import load_agent

    with TemporaryDirectory() as scratch:
        source, description = _extract(agent, Path(scratch))
        try:
            save = _save if isinstance(load_agent(source), NetworkAgent) else _save_pixels
            task = save(agent, source, description)
        except ExplainerError as error:
            raise ExplainerError(str(error).replace(f"{scratch}/", "")) from error
    return f"The agent was read, and its observations and actions fit the task {task}."


@contextmanager
def _parts(agent: Agent) -> Iterator[tuple[tuple[str, str], Reader]]:
    """Safari unpacks a download, so even a Stable-Baselines3 zip may come back with a folder."""
    name = agent.options[UPLOAD]
    with zip_members(agent.inputs / UPLOAD, name) as members:
        found = [
            (names, path.parent)
            for path in map(PurePosixPath, members)
            for names in (OURS, STABLE_BASELINES)
            if path.name == names[0] and str(path.with_name(names[1])) in members
        ]
        if len(found) != 1:
            raise Refusal(
                f"{name} must hold one agent, not {len(found)}: either {' and '.join(OURS)}, "
                f"or Stable-Baselines3's {' and '.join(STABLE_BASELINES)}."
            )
        [(names, root)] = found
        yield names, members_reader(members, str(root))


def _description(read: Reader) -> dict[str, Any]:
    """The file's own task and settings are as much the researcher's as those of the form."""
    description = parse_config(read(OURS[0], MAX_CONFIG_BYTES), OURS[0])
    if description.get("task") is not None:
        check_task_name(description["task"])
    check_env_config(description.get("env_config", {}))
    return description


def _extract(agent: Agent, scratch: Path) -> tuple[Path, dict[str, Any]]:
    """Only the two files that are needed, under names of our own."""
    with _parts(agent) as (names, read):
        if names == OURS:
            for name in names:
                (scratch / name).write_bytes(read(name))
            return scratch, _description(read)
        with zipfile.ZipFile(path := scratch / f"{agent.out.name}.zip", "w") as archive:
            for name in names:
                archive.writestr(name, read(name))
        return path, {}


def _save(row: Agent, source: Path, description: dict[str, Any]) -> str:
    from explainers.agents.pairing import prepare
    from explainers.agents.storage import save_agent

    agent: Any
    task, agent = prepare(row.options.get("task"), source, row.options.get("env_config"), None)
    agent.name, agent.task, agent.env_config = row.out.name, task.name, task.env_config
    record = {key: own for key, own in description.items() if key in ("training", "test")}
    save_agent(agent, row.out, record)
    return task.name


def _save_pixels(row: Agent, source: Path, description: dict[str, Any]) -> str:
    from explainers.agents.pairing import prepare_pixels
    from explainers.agents.pixel_storage import save_pixel_agent

    task, agent = prepare_pixels(
        row.options.get("task"), source, row.options.get("env_config"), "cpu"
    )
    agent.name = row.out.name
    agent.about |= {"task": task.name, "env_config": task.env_config}
    save_pixel_agent(agent, row.out)
    return task.name
