"""Each kind of agent that runs no code, from the upload form to a folder that loads."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from sb3_contrib import QRDQN
from stable_baselines3 import A2C

from explainers.agents.abilities import abilities_of
from explainers.agents.evaluation import play
from explainers.agents.pairing import prepare
from explainers.app.models import Agent
from explainers.core.files import read_config
from studyplatform.jobs.models import Job
from tests.explainers.agents.foreign import POLE, export, model_in, vector_env, zoo_run
from tests.studyplatform.footage import zip_of
from tests.studyplatform.researchers import logged_in, work_off


@pytest.fixture
def upload(db):
    """Gives the form's errors, or the job's message, or the agent's folder."""
    ann = logged_in("ann")

    def as_field(value):
        if not isinstance(value, Path):
            return value
        if value.is_file():
            return SimpleUploadedFile(value.name, value.read_bytes())
        files = filter(Path.is_file, value.rglob("*"))
        members = {str(one.relative_to(value.parent)): one.read_bytes() for one in files}
        return SimpleUploadedFile("folder.zip", zip_of(members))

    def upload(file, **fields):
        data = {name: as_field(own) for name, own in {"file": file, **fields}.items()}
        page = ann.post("/admin/explainers/agent/add/?kind=upload", {"title": "Mine", **data})
        if page.status_code != 302:
            return page.context["form"].errors
        agent = Agent.objects.first()
        return work_off(agent.job).message or agent.out

    return upload


def assert_is_stored(folder, abilities, *original, **options):
    def played(task, agent):
        return agent.digest(), task.env_kwargs, [a for a, _ in play(task, agent, task.start(0))]

    task, agent = prepare(None, folder)
    assert played(task, agent) == played(*prepare(*original, **options))
    assert abilities_of(read_config(folder / "agent.json")) == agent.abilities == abilities


def test_a_zoo_run_and_then_the_folder_that_was_made_of_it(upload, tmp_path):
    model = model_in(vector_env(POLE, "normalize", "stack"), QRDQN)
    run = zoo_run(tmp_path / "CartPole-v1_1", model, POLE, {"sutton_barto_reward": True})
    assert_is_stored(folder := upload(run), {"values"}, None, run)
    assert_is_stored(upload(folder), {"values"}, None, run)


def test_a_zip_is_asked_for_its_statistics_in_the_forms_words(upload, tmp_path):
    model_in(env := vector_env(POLE, "normalize"), A2C).learn(5).save(file := tmp_path / "a.zip")
    env.save(pkl := tmp_path / "statistics.pkl")
    message = upload(file, task=POLE)
    assert ("as Normalizer" in message, "tick Not" in message, "--" in message) == (1, 1, 0)
    stored = upload(file, task=POLE, normalizer=pkl)
    assert_is_stored(stored, {"probabilities"}, POLE, file, normalizer=pkl)
    stored = upload(file, task=POLE, not_normalized="on")
    assert_is_stored(stored, {"probabilities"}, POLE, file, normalizer="none")


def test_an_onnx_file_and_a_q_table(upload, tmp_path):
    file = export(tmp_path / "a.ONNX", model_in(vector_env(POLE)).q_net, np.zeros(4, "f"))
    assert list(upload(file)) == ["task"]
    assert_is_stored(upload(file, task=POLE), {"values"}, POLE, file)
    np.save(table := tmp_path / "q.npy", np.random.default_rng(0).random((64, 4)))
    assert "needs (16, 4)" in upload(table, task="FrozenLake-v1")
    stored = upload(table, task="FrozenLake-v1", env_config="map_name: 8x8")
    assert_is_stored(stored, {"values"}, "FrozenLake-v1", table, {"map_name": "8x8"})


def test_code_in_a_table_or_in_statistics_is_not_run(upload, tmp_path):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(table := io.BytesIO(), np.array([[Touching()]]))
    (tmp_path / "q.npy").write_bytes(table.getvalue())
    assert upload(tmp_path / "q.npy", task="Taxi-v4").startswith("mine.npy is not an array")
    np.save(tmp_path / "q.npy", np.zeros((500, 6)))
    (pkl := tmp_path / "a.pkl").write_bytes(pickle.dumps(Touching()))
    assert "which is not read" in upload(tmp_path / "q.npy", task="Taxi-v4", normalizer=pkl)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("env: 'os:Env-v0'", "no module or path"),
        ("{env: CartPole-v1, env_kwargs: {xml_file: a}}", "could name a file"),
        ("{env: CartPole-v1, env_kwargs: {a: !!python/name:os.getcwd ''}}", "a Python object"),
    ],
)
def test_a_zoo_runs_task_and_settings_pass_the_forms_guards(upload, tmp_path, arguments, message):
    run = zoo_run(tmp_path / "run", model_in(vector_env(POLE)), POLE)
    (run / POLE / "args.yml").write_text(arguments)
    assert (message in upload(run)["file"][0], Job.objects.exists()) == (True, False)
