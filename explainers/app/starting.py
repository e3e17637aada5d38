"""Start the job that makes an agent, a generator or a run's stimuli."""

import shutil
from collections.abc import Callable, Sequence
from typing import Any

from django.core.files import File
from django.db import transaction

from explainers.app.agent_uploads import UPLOAD, UPLOADED_NORMALIZER, check_upload
from explainers.app.catalogue import usable_agents
from explainers.app.generator_uploads import store_generator
from explainers.app.models import Agent, Generator, Work
from explainers.app.options import Options
from explainers.app.recipes import Recipe
from explainers.app.uploaded_inputs import Uploads, copy_upload, store_inputs
from explainers.core.errors import ExplainerError, SettingError
from studyplatform.jobs.queueing import start_job
from studyplatform.refusal import Refusal


def start_recipe(recipe: Recipe, title: str, options: Options, files: Uploads, owner: Any) -> Work:
    """The title, options and files are those that a `RecipeForm` has accepted."""
    work = recipe.model(title=title[:200], recipe=recipe.name, options=options, owner=owner)
    may_use_gpu = "device" in recipe.options and options.get("device") != "cpu"
    is_training = recipe.model is Agent or recipe.name == "generator"
    queue = "gpu" if is_training and may_use_gpu else "cpu"
    return _start(work, queue, lambda: store_inputs(work.inputs, recipe.options, options, files))


def start_agent_upload(
    file: "File[Any]", normalizer: "File[Any] | None", title: str, owner: Any, **settings: Any
) -> Work:
    """The arguments are the fields of an `AgentUploadForm` that has accepted them."""
    files = {UPLOAD: file} | ({UPLOADED_NORMALIZER: normalizer} if normalizer else {})
    options = {name: own.name for name, own in files.items()}
    options |= {name: value for name, value in settings.items() if value}
    agent = Agent(title=title, recipe=UPLOAD, options=options, owner=owner)

    def store() -> None:
        for name, own in files.items():
            copy_upload(own, agent.inputs / name)
        check_upload(agent)

    return _start(agent, "cpu", store)


def start_generator_upload(file: Sequence["File[Any]"], agent: str, title: str, owner: Any) -> Work:
    """The arguments are the fields of a `GeneratorUploadForm` that has accepted them."""
    options = {UPLOAD: ", ".join(str(own.name) for own in file), "agent": agent}
    generator = Generator(title=title, recipe=UPLOAD, options=options, owner=owner)

    def store() -> None:
        try:
            options["method"] = store_generator(file, generator.inputs, usable_agents(owner)[agent])
        except ExplainerError as error:
            raise SettingError("file", str(error)) from error

    return _start(generator, "cpu", store)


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
