"""Agents, generators and runs, started from their forms and done by the real libraries."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from explainers.app.catalogue import CONTENT
from explainers.app.forms import RecipeForm
from explainers.app.guards import check_env_config
from explainers.app.methods import METHODS
from explainers.app.models import Agent, Generator, Run
from explainers.app.recipes import recipes_for
from explainers.core.errors import SettingError
from studyplatform.jobs.models import Job
from studyplatform.jobs.queueing import cancel_job, retry_job
from tests.studyplatform.footage import zip_of
from tests.studyplatform.researchers import logged_in, work_off

PIXELS = "highway-pixels-dqn"
RECIPES = {
    name: own for model in (Run, Agent, Generator) for name, own in recipes_for(model).items()
}


@pytest.fixture
def ann(db, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # A pool would take longer to start than these.
    return logged_in("ann")


def submit(client, kind, **data):
    model = RECIPES[kind].model if kind in RECIPES else Agent
    return client.post(f"/admin/explainers/{model._meta.model_name}/add/?kind={kind}", data)


def start(client, kind, **data):
    page = submit(client, kind, **data)
    assert page.status_code == 302, page.context["form"].errors
    job = Job.objects.first()
    return getattr(job, job.kind)


def make(client, kind, **data):
    work = start(client, kind, **data)
    assert work_off(work.job).message == ""
    work.refresh_from_db()
    return work


def zipped(files):
    return SimpleUploadedFile("agent.zip", zip_of(files))


def shipped_zip(name, **changes):
    files = {
        f"mine/{path.name}": path.read_bytes() for path in (CONTENT / "agents" / name).iterdir()
    }
    files["mine/agent.json"] = json.dumps(json.loads(files["mine/agent.json"]) | changes)
    return zipped(files)


@pytest.mark.parametrize("kind", RECIPES)
def test_a_form_offers_every_option_but_those_that_name_a_place_on_the_server(ann, kind):
    form = ann.get(submit(ann, kind).wsgi_request.get_full_path()).context["form"]
    left_out = RECIPES[kind].options.keys() - form.fields.keys()
    assert left_out <= {"no_render", "workers", "normalizer", "dataset", "backbone"}
    assert len(form.first_fields()) <= 6
    assert METHODS.keys() <= RECIPES.keys()


def test_acters_form_as_it_comes_asks_for_ten_and_ten_and_sets_no_episodes(ann):
    form = ann.get("/admin/explainers/run/add/").context["form"]
    typed = {field.name: field.value() for field in form if field.value() is not None}
    run = start(ann, "acter", **typed, agent=form.fields["agent"].choices[0][0])
    assert run.options == {"agent": "highway-dqn", "training": 10, "testing": 10}


@pytest.mark.parametrize(
    ("kind", "data", "field", "message"),
    [
        ("acter", {"agent": "/etc/passwd"}, "agent", "valid choice"),
        ("scene", {"agent": "highway-dqn"}, "agent", "valid choice"),
        ("acter", {"task": "os:Env-v0"}, "task", "no module or path"),
        ("acter", {"env_config": "other_vehicles_type: os.system"}, "env_config", "a module"),
        ("acter", {"env_config": '{"a": [{"xml_file": "x"}]}'}, "env_config", "a file"),
        ("acter", {"env_config": "duration: .nan"}, "env_config", "finite"),
        ("acter", {"env_config": "[1"}, "env_config", "neither JSON nor"),
        ("acter", {"episodes": "0"}, "episodes", "greater than or equal to 1"),
        ("acter", {"episodes": "1,000"}, "episodes", "valid integer"),
        ("acter", {"lookahead": "9"}, "lookahead", "less than or equal to 6"),
        ("acter", {"horizon": "11"}, "horizon", "10 decisions"),
        ("acter", {"lock": "2, 7"}, "lock", "Step 7 cannot be locked"),
        ("acter", {"forbid": "left", "testing": "2"}, "forbid", "any step to any action"),
        ("acter", {"failure": "speeding:mph=3"}, "failure", "takes limit=NUMBER"),
        ("acter", {"words": b"actions: {mov_left: A}"}, "words", "is actions.move_left"),
        ("acter", {"font": b"<svg>"}, "font", "not a TrueType"),
        ("scene", {"testing": "2"}, "testing", "at least 3"),
        ("scene", {"device": "/dev/sda"}, "device", "auto, cpu"),
        ("safe-rl", {"beam": "3"}, "beam", "--with-scene"),
        ("safe-rl", {"generator": "/tmp"}, "generator", "valid choice"),
        ("safe-rl", {"task": "pong", "with_scene": "on"}, "with_scene", "no cars to edit"),
        ("huber", {}, "generator", "No huber generator is shipped"),
        ("generator", {"method": "olson", "fuse_weight": "2"}, "method", "no fuse"),
        ("agent", {"task": "my.module:Env"}, "task", "no module or path"),
        ("agent", {"hidden_sizes": "64, none"}, "hidden_sizes", "valid integer"),
    ],
)
def test_a_wrong_setting_is_named_beside_its_field_before_any_job(ann, kind, data, field, message):
    data = {k: SimpleUploadedFile(k, v) if isinstance(v, bytes) else v for k, v in data.items()}
    usual = {"title": "Mine", "agent": "highway-dqn" if kind == "acter" else PIXELS}
    errors = submit(ann, kind, **usual | data).context["form"].errors
    assert list(errors) == [field]
    assert (message in errors[field][0], Job.objects.exists()) == (True, False)


plain_text = st.text("aZ9 _-é\n")


@given(plain_text, st.sampled_from("./\\:~$"), plain_text, st.booleans())
def test_no_setting_can_hold_a_path_however_deep(before, mark, after, as_name):
    text = before + mark + after
    with pytest.raises(SettingError):
        check_env_config({"observation": [{text: 1} if as_name else {"type": [text]}]})


def test_a_run_ends_in_a_gallery_with_the_words_that_were_given(ann, settings):
    words = SimpleUploadedFile("de.yaml", b'actions: {move_left: "Nach links"}')
    run = make(ann, "acter", agent="highway-dqn", seed=25, episodes=1, words=words)
    scenario = run.stimulus_set.scenarios.get()
    assert (run.stimulus_set.owner, scenario.actions[0]["label"]) == (ann.user, "Nach links")
    assert run.stimulus_set.title == "ACTER on highway-dqn"
    page = ann.get(run.get_absolute_url()).text
    assert run.stimulus_set.get_absolute_url() in page
    assert str(settings.DATA_DIR) not in page
    [line] = (
        ann.get(f"/admin/explainers/run/{run.pk}/files/explanations.jsonl").getvalue().splitlines()
    )
    fixes = json.loads(line)["counterfactuals"]
    gallery = ann.get(run.stimulus_set.get_absolute_url())
    assert (gallery.text.count("<polyline"), gallery.text.count("<video")) == (len(fixes), 3)
    assert scenario.provenance["front"]["points"][0]["values"][2] == fixes[0]["certainty"]

    bob, urls = logged_in("bob"), [run.job.get_absolute_url(), run.stimulus_set.get_absolute_url()]
    urls.append(f"/admin/explainers/run/{run.pk}/files/run.json")
    assert {bob.get(url).status_code for url in urls} == {404}
    assert bob.get(run.get_absolute_url()).status_code == 302
    assert not bob.get(f"/admin/explainers/run/add/?like={run.pk}").context["form"]["seed"].value()
    ann.post(run.get_absolute_url(), {"owner": ann.user.pk, "collaborators": [bob.user.pk]})
    assert {bob.get(url).status_code for url in urls} == {200}
    assert (
        bob.get(f"/admin/explainers/run/add/?like={run.pk}").context["form"]["seed"].value() == 25
    )


def test_a_run_that_finds_nothing_says_why(ann):
    run = start(ann, "acter", agent="highway-dqn", episodes=1)
    assert work_off(run.job).state == "failed"
    assert "The agent never failed" in ann.get(run.get_absolute_url()).text


def test_a_trained_agent_is_offered_to_its_team_alone_until_it_is_deleted(
    ann, django_capture_on_commit_callbacks
):
    few = {"steps": 20, "validation_episodes": 1, "test_episodes": 1, "hidden_sizes": "8, 4"}
    agent = start(ann, "agent", title="Secret farmer", task="Farm", **few)

    def is_offered(client):
        return "Secret farmer" in client.get("/admin/explainers/run/add/").text

    agent.out.mkdir(parents=True)
    (agent.out / "agent.json").write_text("{}")  # As a cancelled attempt leaves it.
    assert (cancel_job(agent.job), retry_job(agent.job), is_offered(ann)) == (True, True, False)
    assert work_off(agent.job).state == "succeeded"
    saved = json.loads(ann.get(f"/admin/explainers/agent/{agent.pk}/files/agent.json").getvalue())
    assert (saved["task"], saved["training"]["net_arch"]) == ("farm", [8, 4])

    bob = logged_in("bob")
    assert (is_offered(ann), is_offered(bob)) == (True, False)
    assert (
        "Secret" not in bob.get("/admin/explainers/agent/").text + bob.get("/admin/jobs/job/").text
    )
    assert "agent" in submit(bob, "acter", agent=agent.pk).context["form"].errors
    run = start(ann, "acter", agent=agent.pk, lock="8")  # The farm's horizon is 10.
    with django_capture_on_commit_callbacks(execute=True):
        ann.post(f"/admin/explainers/agent/{agent.pk}/delete/", {"post": "yes"})
    assert ("has been deleted" in work_off(run.job).message, agent.folder.exists()) == (True, False)


def test_an_uploaded_pixel_agent_gets_a_generator_and_is_explained(ann):
    agent = make(ann, "upload", title="Mine", file=shipped_zip(PIXELS))
    assert (agent.sees, agent.task) == ("pixels", "highway")
    few = {"method": "olson", "steps": 1, "states": 60, "batch_size": 2}
    generator = make(ann, "generator", title="Drawn", agent=agent.pk, **few)
    other = submit(ann, "olson", agent=PIXELS, generator=generator.pk)
    assert other.context["form"].errors == {"generator": ["It was trained for another agent."]}
    assert (
        "generator"
        in RecipeForm(RECIPES["olson"], logged_in("bob").user, {"generator": generator.pk}).errors
    )
    run = start(ann, "olson", agent=agent.pk, generator=generator.pk, states=3)
    work_off(run.job)
    summary = json.loads(ann.get(f"/admin/explainers/run/{run.pk}/files/summary.json").getvalue())
    assert (summary["agent"]["name"], summary["explainers"]["olson"]["training"]["steps_done"]) == (
        "mine",
        1,
    )


@pytest.fixture(scope="module")
def cart_pole():
    from stable_baselines3 import PPO

    PPO("MlpPolicy", "CartPole-v1").save(file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_stable_baselines_zip_is_tried_against_the_task_that_was_named(ann, cart_pole):
    assert "task" in submit(ann, "upload", title="A", file=zipped(cart_pole)).context["form"].errors
    wrong = start(ann, "upload", title="Pole", file=zipped(cart_pole), task="farm")
    assert "The observations of the agent pole" in work_off(wrong.job).message
    agent = make(ann, "upload", title="Pole", file=zipped(cart_pole), task="CartPole-v1")
    assert (agent.sees, agent.task) == ("numbers", "CartPole-v1")
    assert {file.name for file in agent.out.iterdir()} == {"agent.json", "weights.safetensors"}


def test_code_in_an_uploaded_agent_is_not_run(ann, cart_pole, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    file = zipped(cart_pole | {"policy.pth": pickle.dumps(Toucher(), protocol=2)})
    agent = start(ann, "upload", title="Pole", file=file, task="CartPole-v1")
    assert work_off(agent.job).message.startswith("pole.zip is damaged")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: shipped_zip("farm-dqn", task="os:Env-v0"), "no module or path"),
        (lambda: shipped_zip("farm-dqn", env_config={"other_vehicles_type": "os.x"}), "a module"),
        (lambda: zipped({"notes.txt": "text"}), "must hold one agent, not 0"),
        (lambda: SimpleUploadedFile("agent.pkl", b"\x80\x04."), "damaged zip"),
    ],
)
def test_an_upload_that_is_no_agent_or_names_a_module_is_refused_at_once(ann, file, message):
    errors = submit(ann, "upload", title="A", file=file()).context["form"].errors
    assert (message in errors["file"][0], Job.objects.exists()) == (True, False)
