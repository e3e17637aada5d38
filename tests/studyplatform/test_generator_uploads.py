"""A generator that was trained elsewhere, uploaded in admin for an agent."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from safetensors.numpy import load, save

from explainers.app import generator_upload_form
from explainers.app.catalogue import CONTENT
from explainers.app.models import Agent, Generator
from explainers.app.new_study.form import NewStudyForm
from studyplatform.jobs.models import Job
from tests.studyplatform.footage import zip_of
from tests.studyplatform.researchers import logged_in, work_off
from tests.studyplatform.routes import researcher

PIXELS, UPLOAD = "highway-pixels-dqn", "/admin/explainers/generator/add/?kind=upload"
DESCRIPTION, WEIGHTS = "generator.json", "weights.safetensors"


@pytest.fixture
def ann(db):
    return researcher("ann")


def shipped(kind="generators"):
    return {path.name: path.read_bytes() for path in (CONTENT / kind / PIXELS).iterdir()}


def described(**changes):
    return shipped() | {
        DESCRIPTION: json.dumps(json.loads(shipped()[DESCRIPTION]) | changes).encode()
    }


def loose(files):
    return [SimpleUploadedFile(name, content) for name, content in files.items()]


def zipped(files, folder=""):
    return SimpleUploadedFile("mine.zip", zip_of({folder + name: files[name] for name in files}))


def upload(client, file, agent=PIXELS):
    return client.post(UPLOAD, {"title": "Drawn", "agent": agent, "file": file})


def test_it_is_found_by_its_agents_runs_and_studies_and_by_no_strangers(ann):
    ann.post("/admin/explainers/agent/add/", {"title": "A", "file": zipped(shipped("agents"))})
    agent = Agent.objects.get()
    assert work_off(agent.job).message == ""
    run = {"agent": agent.pk, "states": 5}
    refused = ann.post("/admin/explainers/run/add/?kind=safe-rl", run).context["form"].errors
    assert "Train or upload one" in refused["generator"][0]

    upload(ann, zipped(shipped() | {"checkpoint.pt": b"a pickle"}, "runs/mine/"), agent.pk)
    generator = Generator.objects.get()
    assert work_off(generator.job).message == ""
    generator.refresh_from_db()
    assert generator.summary.endswith("of 24 states. Look at sheet.png.")
    kept = {path.name: path.read_bytes() for path in generator.folder.rglob("*.*")}
    assert (kept.pop("sheet.png")[:4], kept) == (b"\x89PNG", shipped())

    ann.post("/admin/explainers/run/add/?kind=safe-rl", run)
    assert Job.objects.first().run.options["generator"] == str(generator.pk)
    study = {"slug": "new", "agent": agent.pk, "method": "safe-rl"}
    form = NewStudyForm(ann.user, study)
    assert form.is_valid()
    assert form.arguments["generators"] == {"safe-rl": str(generator.pk)}
    listed = {"id": generator.pk, "title": "Drawn", "method": "safe-rl", "agent": str(agent.pk)}
    assert ann.get("/api/v1/generators/").json()["results"] == [listed]
    assert researcher("bob").get("/api/v1/generators/").json()["results"] == []
    assert "agent" in upload(logged_in("cat"), loose(shipped()), agent.pk).context["form"].errors


@pytest.mark.parametrize(
    ("file", "problem"),
    [
        (lambda: loose({DESCRIPTION: shipped()[DESCRIPTION]}), "together, or one zip"),
        (lambda: loose(shipped("agents")), "not one that `train generator` wrote"),
        (lambda: zipped({"a.txt": b"a"}), "must hold one generator, not 0"),
        (lambda: zipped({DESCRIPTION: b"{}"}), "weights.safetensors is missing"),
        (lambda: loose({"a.zip": b"PK\3\4 cut short"}), "damaged zip"),
        (lambda: loose(described(task="pong")), "trained on pong"),
        (lambda: loose(described(settings={"method": "os:system"})), "method"),
        (lambda: loose(described(env_config={"other_vehicles_type": "os.system"})), "a module"),
    ],
)
def test_what_is_no_generator_for_the_task_is_refused_at_once(ann, settings, file, problem):
    before = {*settings.DATA_DIR.glob("explainers/*")}
    assert problem in upload(ann, file()).context["form"].errors["file"][0]
    assert (Job.objects.count(), {*settings.DATA_DIR.glob("explainers/*")}) == (0, before)


def test_files_over_the_limit_are_refused(ann, monkeypatch):
    monkeypatch.setattr(generator_upload_form, "MAX_FILE_BYTES", 1000)
    assert "over the limit" in upload(ann, loose(shipped())).context["form"].errors["file"][0]


def without_a_tensor():
    return shipped() | {WEIGHTS: save(dict([*sorted(load(shipped()[WEIGHTS]).items())][1:]))}


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (lambda: described(agent={"name": "b", "sha256": "0"}), "made for another agent, 'b'"),
        (
            lambda: shipped() | {WEIGHTS: shipped()[WEIGHTS][:-9]},
            f"{WEIGHTS} is missing or damaged",
        ),
        (without_a_tensor, f"{WEIGHTS} is damaged"),
    ],
)
def test_one_for_other_weights_or_a_damaged_one_is_never_offered(ann, settings, files, problem):
    upload(ann, loose({name.replace(".", " (1)."): own for name, own in files().items()}))
    message = work_off(Generator.objects.get().job).message
    assert (problem in message, str(settings.DATA_DIR) in message) == (True, False)
    assert ann.get("/api/v1/generators/").json()["results"] == []
