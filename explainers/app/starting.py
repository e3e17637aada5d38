"""Start the job that makes an agent, a generator or a run's stimuli."""

import shutil
from collections.abc import Callable
from typing import Any

from django.core.files import File
from django.db import transaction

from explainers.app.agent_uploads import UPLOAD, check_upload
from explainers.app.models import Agent, Work
from explainers.app.options import Options
from explainers.app.recipes import Recipe
from explainers.app.uploaded_inputs import Uploads, copy_upload, store_inputs
from explainers.core.errors import SettingError
from studyplatform.jobs.queueing import start_job
from studyplatform.refusal import Refusal
from studyplatform.stimuli.limits import MAX_FILE_BYTES, MB


def start_recipe(recipe: Recipe, title: str, options: Options, files: Uploads, owner: Any) -> Work:
    """The title, options and files are those that a `RecipeForm` has accepted."""
    work = recipe.model(title=title[:200], recipe=recipe.name, options=options, owner=owner)
    may_use_gpu = "device" in recipe.options and options.get("device") != "cpu"
    is_training = recipe.model is Agent or recipe.name == "generator"
    queue = "gpu" if is_training and may_use_gpu else "cpu"
    return _start(work, queue, lambda: store_inputs(work.inputs, recipe.options, options, files))


def start_agent_upload(
    file: "File[Any]", title: str, task: str | None, env_config: Options | None, owner: Any
) -> Work:
    if file.size > MAX_FILE_BYTES:
        raise SettingError("file", f"{file.name} is over the limit of {MAX_FILE_BYTES // MB} MB.")
    given = {UPLOAD: file.name, "task": task, "env_config": env_config}
    options = {name: value for name, value in given.items() if value}
    agent = Agent(title=title, recipe=UPLOAD, options=options, owner=owner)

    def store() -> None:
        copy_upload(file, agent.inputs / UPLOAD)
        check_upload(agent)

    return _start(agent, "cpu", store)


def delete_work(work: Work) -> None:
    """What was made with it stays."""
    if work.job.is_unfinished:
        raise Refusal(f"Cancel the job of {work.title} first.")
    work.delete()
    transaction.on_commit(lambda: shutil.rmtree(work.folder, ignore_errors=True))


def _start(work: Work, queue: str, store_files: Callable[[], None]) -> Work:
    """The files come first, so that nobody waits for the database while they are copied."""
    try:
        work.inputs.mkdir(parents=True)
        store_files()
        with transaction.atomic():
            kind = work._meta.model_name or ""
            work.job = start_job(kind, f"{kind.capitalize()}: {work.title}", {}, work.owner, queue)
            work.save()
    except BaseException:
        shutil.rmtree(work.folder, ignore_errors=True)
        raise
    return work
