"""One of everything that a researcher can have, with a given text wherever text can be written."""

import json
import re
import shutil
from dataclasses import dataclass
from random import Random
from typing import Any

from explainers.app.catalogue import CONTENT
from explainers.app.models import Agent, Generator, Run
from studyplatform.accounts.models import Researcher
from studyplatform.accounts.tokens import issue_token
from studyplatform.jobs.models import Job
from studyplatform.jobs.queueing import start_job
from studyplatform.participation.pages import page_of
from studyplatform.participation.recruiting import issue_invitations
from studyplatform.participation.simulation.respondent import Behaviour, SimulatedRespondent
from studyplatform.results.dropping import drop_item
from studyplatform.results.reporting import request_report
from studyplatform.stimuli.importing import import_stimulus_set
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.item_types.task import SIMULATED_TEXT
from studyplatform.studies.publishing import open_study, publish
from tests.studyplatform import sample
from tests.studyplatform.researchers import work_off
from tests.studyplatform.visitor import Visitor


@dataclass
class Workshop:
    owner: Researcher
    rows: dict[str, Any]
    """By the name of their model."""
    clip: str
    """The hash of a file that nobody else has."""
    pages: list[str]
    """All that the participant was shown."""

    @property
    def study(self):
        return self.rows["study"]

    def share_with(self, researcher):
        for name in ("study", "agent", "generator", "run"):  # The rest comes with these.
            self.rows[name].collaborators.add(researcher)


def make_workshop(owner, text, stimulus_folder, scratch, document=None):
    document = (document or _document(text)) | {"slug": f"of-{owner.pk}"}
    document["recruitment"] = document["recruitment"] | {"recruiter": "prolific"}
    stimulus_set = _stimulus_set(owner, text, stimulus_folder, scratch / document["slug"])
    study = save_draft(StudyDefinition.model_validate(document), stimulus_set, by=owner)
    publish(study)
    open_study(study)
    issue_invitations(study, 1)
    pages = take_part(study, text)
    drop_item(study, "secret_test_1", text, owner)
    report = request_report(study, owner, "export")
    assert work_off(report.job).state == "succeeded"
    issue_token(owner, text)
    phase = study.phases.filter(kind="testing").first()
    agent = _work(Agent, owner, text, "upload", {"upload": text}, sees="pixels", task="highway")
    shutil.copy(CONTENT / "agents/highway-pixels-dqn/agent.json", agent.out)
    uses_it = {"agent": str(agent.pk)}
    rows = [
        study, phase, phase.items.first(), stimulus_set, study.participants.first(), report, agent,
        _work(Generator, owner, text, "generator", uses_it),
        _work(Run, owner, text, "safe-rl", uses_it, stimulus_set=stimulus_set),
        owner, owner.api_tokens.get(name=text),
    ]  # fmt: skip
    job = request_report(study, owner, "export").job
    _end(job, Job.State.FAILED, text)
    clip = stimulus_set.scenarios.first().stimuli.first().video_id
    return Workshop(owner, {row._meta.model_name: row for row in [*rows, job]}, clip, pages)


def take_part(study, text):
    """A participant who types the text wherever they can. Returns the pages."""
    count = study.participants.count()
    visitor = Visitor(f"/s/{study.slug}/?PROLIFIC_PID={study.pk:012x}{count:012x}")
    pages, respondent = [visitor.html], SimulatedRespondent(Behaviour(), Random(count))
    visitor.start()
    event = {"position": 1, "uid": "a", "kind": "media_error", "page_ms": 1, "detail": text}
    assert visitor.log(event).status_code == 204
    while not (participant := visitor.participant).has_ended:
        assert len(pages) < 100, visitor.html
        pages.append(visitor.html)
        page = page_of(participant, participant.trials.get(position=participant.position))
        answer = page.item.simulate(page.scenario, respondent)
        visitor.submit({k: text if v == SIMULATED_TEXT else v for k, v in answer.items()})
    assert participant.status == "completed"
    return [*pages, visitor.html, visitor.open(f"{visitor.url}withdraw/").html]


def _document(text):
    """Short, and with the text in the keys too, which is all that some lists show."""
    document = sample.document() | {"title": text}
    kept = ("secret_testing", "secret_ratings")
    document["phases"] = [one | {"title": text} for one in document["phases"] if one["key"] in kept]
    items = [sample.item_of(document, f"test_{n}") | {"title": text} for n in (1, 2)]
    sample.phase_of(document, "testing")["items"] = items
    return json.loads(re.sub("secret(?=_arm|_testing)", text, json.dumps(document)))


def _stimulus_set(owner, text, template, folder):
    shutil.copytree(template, folder)
    manifest = sample.manifest() | {"title": text, "provenance": {text: text}}
    front = {
        "axes": [{"name": text, "best": 0, "worst": 1}] * 2,
        "points": [{"label": text, "values": [0, 1]}],
    }
    for scenario in manifest["scenarios"]:
        scenario["provenance"] = {text: text, "front": front}
        scenario["steps"] = [step | {"note": text} for step in scenario["steps"]]
        for action in scenario["actions"]:
            action["label"] = f"{text} {action['label']}"
        for media in scenario["media"].values():
            media["text"] = text
    own_clip = folder / manifest["scenarios"][0]["media"]["plain"]["video"]
    sample.write_clip(own_clip, shade=3 + owner.pk * 7 % 250)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return import_stimulus_set(folder, owner, verify=False)


def _work(model, owner, text, recipe, options, **fields):
    """As its job would leave it. What the job does is tested in `test_generating`."""
    job = start_job(model._meta.model_name, text, {}, owner)
    _end(job, Job.State.SUCCEEDED, text)
    own = {"title": text, "summary": text, "recipe": recipe, "options": options}
    work = model.objects.create(owner=owner, job=job, **own, **fields)
    work.out.mkdir(parents=True)
    (work.out / "run.json").write_text(json.dumps(text))
    return work


def _end(job, state, text):
    Job.objects.filter(pk=job.pk).update(state=state, title=text, message=text)
    job.folder.mkdir(parents=True, exist_ok=True)
    job.log_path.write_text(text, encoding="utf-8")
