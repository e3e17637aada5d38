"""Start the job that makes an agent, a generator or a run's stimuli."""

import shutil
from collections.abc import Callable, Mapping
from typing import Any

from django.core.files import File
from django.db import transaction

from explainers.app.agent_uploads import UPLOAD, check_upload
from explainers.app.models import Agent, Work
from explainers.app.options import OptionError
from explainers.app.recipes import Options, Recipe
from explainers.core.files import write_json
from studyplatform.jobs.queueing import start_job
from studyplatform.refusal import Refusal
from studyplatform.stimuli.limits import MAX_FILE_BYTES, MB

Files = Mapping[str, "File[Any]"]


def start_recipe(recipe: Recipe, title: str, options: Options, files: Files, owner: Any) -> Work:
    """The title, options and files are those that a `RecipeForm` has accepted."""
    work = recipe.model(title=title[:200], recipe=recipe.name, options=options, owner=owner)
    may_use_gpu = "device" in recipe.options() and options.get("device") != "cpu"
    is_training = recipe.model is Agent or recipe.name == "generator"
    return _start(work, files, "gpu" if is_training and may_use_gpu else "cpu")


def start_agent_upload(
    file: "File[Any]", title: str, task: str | None, env_config: Options | None, owner: Any
) -> Work:
    if file.size > MAX_FILE_BYTES:
        raise OptionError("file", f"{file.name} is over the limit of {MAX_FILE_BYTES // MB} MB.")
    given = {UPLOAD: file.name, "task": task, "env_config": env_config}
    options = {name: value for name, value in given.items() if value}
    agent = Agent(title=title, recipe=UPLOAD, options=options, owner=owner)
    return _start(agent, {UPLOAD: file}, "cpu", check=lambda: check_upload(agent))


def delete_work(work: Work) -> None:
    """What was made with it stays."""
    if work.job.is_unfinished:
        raise Refusal(f"Cancel the job of {work.title} first.")
    work.delete()
    transaction.on_commit(lambda: shutil.rmtree(work.folder, ignore_errors=True))


def _start(work: Work, files: Files, queue: str, check: Callable[[], None] | None = None) -> Work:
    """The files come first, so that nobody waits for the database while they are copied."""
    try:
        work.inputs.mkdir(parents=True)
        for name, file in files.items():
            with (work.inputs / name).open("wb") as copy:
                copy.writelines(file.chunks())
        if "env_config" in work.options:
            write_json(work.inputs / "env_config", work.options["env_config"])
        if check:
            check()
        with transaction.atomic():
            kind = work._meta.model_name or ""
            work.job = start_job(kind, f"{kind.capitalize()}: {work.title}", {}, work.owner, queue)
            work.save()
    except BaseException:
        shutil.rmtree(work.folder, ignore_errors=True)
        raise
    return work
