"""The jobs behind agents, generators and runs. Each calls what its command calls."""

import os
import shutil
from collections.abc import Callable
from typing import Any

from filelock import FileLock

from explainers.app.agent_uploads import UPLOAD, unpack_upload
from explainers.app.catalogue import sees_of, usable_agents, usable_generators
from explainers.app.generator_uploads import try_generator
from explainers.app.models import Agent, Generator, Run, Work
from explainers.app.options import Options
from explainers.app.progress import reporting_to
from explainers.app.recipes import Recipe, recipes_for
from explainers.app.trainers.pixel_agent import UNFINISHED
from explainers.app.uploaded_inputs import stored_paths
from explainers.core.errors import ExplainerError
from explainers.core.files import read_config
from explainers.core.registry import broken_methods
from studyplatform.jobs.lease import Lease
from studyplatform.jobs.models import Job
from studyplatform.jobs.progress import Reporter
from studyplatform.refusal import Refusal
from studyplatform.stimuli.importing import MANIFEST, import_stimulus_set
from studyplatform.stimuli.models import StimulusSet


def make_agent(job: Job, lease: Lease) -> Agent:
    agent = _row(Agent, job)
    _do_once(agent, Reporter(lease), unpack_upload if agent.recipe == UPLOAD else _train)
    description = read_config(agent.out / "agent.json")
    agent.sees, agent.task = sees_of(description), description["task"]
    agent.save(update_fields=["sees", "task"])
    (agent.inputs / UPLOAD).unlink(missing_ok=True)
    return agent


def make_generator(job: Job, lease: Lease) -> Generator:
    generator = _row(Generator, job)
    is_upload = generator.recipe == UPLOAD
    _do_once(generator, Reporter(lease), _try_upload if is_upload else _follow_recipe)
    if is_upload:
        shutil.rmtree(generator.inputs, ignore_errors=True)
    return generator


def make_stimuli(job: Job, lease: Lease) -> StimulusSet:
    run, reporter = _row(Run, job), Reporter(lease)
    _do_once(run, reporter, _follow_recipe)
    if not (run.out / "stimuli" / MANIFEST).exists():
        raise Refusal("The run found nothing to show. Its summary says why.")
    run.refresh_from_db(fields=["owner"])
    run.stimulus_set = import_stimulus_set(
        run.out, run.owner, reporter.each, title=run.title, verify=False
    )
    run.save(update_fields=["stimulus_set"])
    return run.stimulus_set


def _row(model: Any, job: Job) -> Any:
    if row := model.objects.filter(job=job).first():
        return row
    raise Refusal(f"The job's {model._meta.verbose_name} has been deleted.")


def _do_once(work: Work, reporter: Reporter, make: Callable[[Any], str]) -> None:
    # A cancelled attempt takes a moment to stop, and another worker may have the retry by then.
    with FileLock(work.folder / "lock"), reporting_to(reporter):
        if work.summary:
            return
        reporter("Preparing", 0)
        try:
            work.summary = _without_paths(make(work), work)
        except ExplainerError as error:
            raise Refusal(_without_paths(str(error), work)) from error
        work.save(update_fields=["summary"])


def _train(agent: Agent) -> str:
    """A pixel agent goes on where it stopped. Any other's checkpoint lacks the optimiser."""
    if not (agent.out / UNFINISHED).is_dir():
        shutil.rmtree(agent.out, ignore_errors=True)
    return _follow_recipe(agent)


def _try_upload(generator: Generator) -> str:
    if (agent := usable_agents(generator.job.created_by).get(generator.agent)) is None:
        raise Refusal("Its agent has been deleted, or is no longer shared.")
    return try_generator(generator, agent)


def _follow_recipe(work: Work) -> str:
    if (recipe := recipes_for(type(work)).get(work.recipe)) is None:
        raise Refusal(broken_methods().get(work.recipe, f"{work.recipe} is no longer installed."))
    return recipe.run(work.out, work.options | _paths(work, recipe))


def _paths(work: Work, recipe: Recipe) -> Options:
    given, user = work.options, work.job.created_by
    paths = stored_paths(work.inputs, recipe.options, given)
    try:
        for name in given.keys() & recipe.options.keys():
            if recipe.options[name].in_admin == "agent":
                paths[name] = str(usable_agents(user)[given[name]].folder)
            elif recipe.options[name].in_admin == "generator":
                paths[name] = usable_generators(user, work.recipe)[given[name]].out
    except KeyError:
        raise Refusal("Its agent or generator has been deleted, or is no longer shared.") from None
    return paths


def _without_paths(text: str, work: Work) -> str:
    for folder in (work.out, work.inputs):
        text = text.replace(f"{folder}{os.sep}", "").replace(f" in {folder}", "")
        text = text.replace(f"generator {folder}", "generator")
    return text
