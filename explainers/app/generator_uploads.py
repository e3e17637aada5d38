"""Turn uploaded files into a generator's folder. They are JSON and tensors, and nothing is run."""

import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File

from explainers.app.catalogue import UsableAgent
from explainers.app.guards import check_env_config
from explainers.app.models import Generator
from explainers.app.uploaded_inputs import copy_upload
from explainers.core.errors import ExplainerError
from explainers.core.files import MAX_CONFIG_BYTES, parse_config, replacing
from explainers.core.settings import checked
from explainers.methods.safe_rl.settings import SHEET, GeneratorSettings
from studyplatform.refusal import Refusal
from studyplatform.stimuli.archives import folder_reader, is_zip, members_reader, zip_members

DESCRIPTION, WEIGHTS = "generator.json", "weights.safetensors"
WANTED = f"Choose {DESCRIPTION} and {WEIGHTS} together, or one zip of the folder that holds them."
TRIAL_STATES = 24


def store_generator(files: Sequence["File[Any]"], folder: Path, agent: UsableAgent) -> str:
    """Write a generator's two files into `folder`, and return its method.

    Whatever can be seen to be wrong without loading the weights is refused.
    """
    try:
        _store(files, folder)
        about = parse_config(folder_reader(folder)(DESCRIPTION, MAX_CONFIG_BYTES), DESCRIPTION)
    except Refusal as refusal:
        raise ExplainerError(str(refusal)) from refusal
    except ExplainerError as error:
        raise ExplainerError(f"{DESCRIPTION} is damaged: it holds no JSON object.") from error
    if not all(isinstance(about.get(part), dict) for part in ("settings", "agent", "env_config")):
        raise ExplainerError(f"This {DESCRIPTION} is not one that `train generator` wrote.")
    if about.get("task") != agent.task:
        raise ExplainerError(
            f"The generator was trained on {about.get('task')}, and {agent.title} plays "
            f"{agent.task}. Choose the agent that it was trained for."
        )
    check_env_config(about["env_config"])
    return checked(GeneratorSettings, about["settings"]).method


def try_generator(row: Generator, chosen: UsableAgent) -> str:
    """Put the generator into the row's `out`, and have it draw for its agent."""
    from explainers.agents.pairing import prepare_pixels
    from explainers.methods.safe_rl.generators import load_generator, read_description

    shutil.copytree(row.inputs, row.out, dirs_exist_ok=True)
    about = read_description(row.out)
    task, agent = prepare_pixels(None, chosen.folder, about["env_config"], "cpu")
    if about["agent"].get("sha256") != agent.digest():
        name = str(about["agent"].get("name"))[:80]
        raise ExplainerError(
            f"The generator was made for another agent, {name!r}: the weights "
            f"of {chosen.title} differ. Upload it for that agent, or train one for this one."
        )
    stored = load_generator(row.out, row.method, task, agent)
    valid = _draw_sheet(stored.generator, task, agent, row.out / SHEET)
    unfinished = "" if about["training"].get("finished") else " Its training had not finished."
    return (
        f"The generator was read, and was made for this agent.{unfinished} It is valid on {valid} "
        f"of {TRIAL_STATES} states. Look at {row.out / SHEET}."
    )


def _draw_sheet(generator: Any, task: Any, agent: Any, path: Path) -> int:
    """Returns on how many of the states the agent takes the wanted action."""
    from explainers.core.units import Units
    from explainers.methods.safe_rl.attempts import attempt
    from explainers.methods.safe_rl.contact_sheet import contact_sheet
    from explainers.methods.safe_rl.sampling import sample_states
    from explainers.methods.safe_rl.wanted import usual_actions, wanted_for

    with TemporaryDirectory() as scratch:
        states = sample_states(task, agent, TRIAL_STATES, 0, Units(Path(scratch), 1)).states
    wanted = wanted_for(usual_actions(task, agent), states)
    try:
        tried = attempt(agent, states, wanted, generator.generate(agent, states, wanted))
    except (IndexError, RuntimeError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ExplainerError(f"{WEIGHTS} is damaged, and cannot draw: {reason}") from error
    with replacing(path) as partial:
        contact_sheet(task, tried).save(partial)
    return int((tried.reached == wanted).sum())


def _store(files: Sequence["File[Any]"], folder: Path) -> None:
    """Loose files go by their endings, since a second download is called `generator (1).json`."""
    if len(files) == 1 and is_zip(files[0]):
        copy_upload(files[0], packed := folder / "upload.zip")
        _unpack(packed, str(files[0].name), folder)
        packed.unlink()
        return
    named = [(PurePosixPath(file.name or "").name.lower(), file) for file in files]
    for name in (DESCRIPTION, WEIGHTS):
        found = [file for own, file in named if own == name]
        found = found or [file for own, file in named if own.endswith(Path(name).suffix)]
        if len(found) != 1:
            raise Refusal(WANTED)
        copy_upload(found[0], folder / name)


def _unpack(packed: Path, name: str, folder: Path) -> None:
    with zip_members(packed, name) as members:
        found = [own for own in map(PurePosixPath, members) if own.name == DESCRIPTION]
        if len(found) != 1:
            raise Refusal(f"{name} must hold one generator, not {len(found)}. {WANTED}")
        read = members_reader(members, str(found[0].parent))
        (folder / DESCRIPTION).write_bytes(read(DESCRIPTION, MAX_CONFIG_BYTES))
        (folder / WEIGHTS).write_bytes(read(WEIGHTS))
