"""Methods and tasks from other packages, in the command, admin, the API and the library."""

import base64
import json
import shutil
import subprocess
import sys
from importlib import invalidate_caches
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

import explainers
from explainers.app.methods import METHODS
from explainers.app.models import Run
from explainers.app.options import OptionError
from explainers.app.recipes import recipes_for
from explainers.app.uploaded_inputs import stored_paths
from explainers.core import plugins, registry
from studyplatform.studies.definition import StudyDefinition
from studyplatform.studies.drafts import save_draft
from studyplatform.studies.publishing import open_study, publish
from tests.studyplatform import sample
from tests.studyplatform.footage import zip_of
from tests.studyplatform.researchers import Program, logged_in, work_off
from tests.studyplatform.visitor import Visitor

LAB_ENTRY_POINTS = """
[studyplatform.methods]
echo = lab_plugins:method
lost = lab_lost_module:method
odd = lab_plugins:echo
acter = lab_plugins:method

[studyplatform.tasks]
pole = lab_plugins:pole
farm = lab_plugins:pole
no-task = lab_plugins:no_task
"""
LOST = "The plug-in lost of the package lab (lab_lost_module:method) is broken. ModuleNotFoundError"
ADD_RUN = "/admin/explainers/run/add/"


@pytest.fixture(scope="module")
def packages(pytestconfig, tmp_path_factory):
    """A folder in which pip has installed the example, beside a lab's own package."""
    scratch, root = tmp_path_factory.mktemp("plugins"), pytestconfig.rootpath
    source, target = shutil.copytree(root / "examples/own-method", scratch / "own"), scratch / "lib"
    offline = ["--no-index", "--no-build-isolation", "--target", target, source]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline], check=True)
    shutil.copy(root / "tests/studyplatform/lab_plugins.py", target)
    (info := target / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text(LAB_ENTRY_POINTS)
    return target


@pytest.fixture
def installed(packages, monkeypatch):
    """This process sees those packages, as it would have on starting."""

    def forget():
        invalidate_caches()
        plugins._offered.cache_clear()
        registry._load.cache_clear()

    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(packages)
        forget()
        yield
    forget()


@pytest.fixture
def ann(db, installed):
    return logged_in("ann")


def finished_run():
    run = Run.objects.get()
    assert work_off(run.job).message == ""
    run.refresh_from_db()
    return run


def test_the_example_is_at_most_80_lines_with_no_plumbing(pytestconfig):
    files = (pytestconfig.rootpath / "examples/own-method").glob("*.py")
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    assert 0 < source.count("\n") <= 80
    assert not [name for name in ("django", "argparse", "imageio", "import av") if name in source]


def test_the_example_runs_from_the_command_beside_broken_plugins(packages, studyplatform, tmp_path):
    flags = "--agent farm-dqn --episodes 2 --scenarios 1 --context 0 --workers 1 --out"
    result = studyplatform(
        "explain", "closest-calls", *flags.split(), tmp_path, PYTHONPATH=str(packages)
    )
    assert LOST in result.stderr
    assert "odd of the package lab (lab_plugins:echo) is broken. It is a function" in result.stderr
    for taken in ("acter", "farm"):
        assert f"{taken} of the package lab is left out: xrl-study-platform has" in result.stderr
    [scenario] = json.loads((tmp_path / "stimuli/manifest.json").read_bytes())["scenarios"]
    assert set(scenario["media"]) == {"plain", "action", "closest_calls"}
    assert json.loads((tmp_path / "run.json").read_bytes())["versions"]["closest-calls"] == "1.0"


def test_the_example_and_a_labs_task_pass_their_checks(packages, studyplatform):
    program = """
import explainers
explainers.check_method("closest-calls", agent="farm-dqn", episodes=2, context=1)
explainers.check_task("pole")
print(explainers.make_task("pole").env_id)
explainers.make_task("no-task")
"""
    result = studyplatform("shell", "-c", program, check=False, PYTHONPATH=str(packages))
    assert result.stdout.endswith("CartPole-v1\n"), result.stderr
    assert "no-task of the package lab (lab_plugins:no_task) is broken. OSError" in result.stderr


def test_the_example_finds_where_a_q_tables_two_best_actions_are_nearest(installed, tmp_path):

    table = np.tile([0.0, 1.0, 5.0, 0.0], (16, 1))  # Right, along the top row, to state 3.
    table[2, 1] = 4.75  # There, down is nearly as good.
    np.save(tmp_path / "table.npy", table)
    [call] = explainers.explain(
        "FrozenLake-v1",
        tmp_path / "table.npy",
        method="closest-calls",
        env_config={"is_slippery": False},
        episodes=1,
        context=1,
    )
    assert (call.decision, call.importance, call.key.actions) == (2, -0.25, (2,))
    assert (call.prefix, call.branches) == ((2,), {"factual": (2, 2, 2), "runner_up": (2, 1, 2)})


def test_a_study_uses_the_clips_that_the_example_made_in_admin(ann):
    page = ann.get(ADD_RUN).text
    assert ("Closest calls" in page, "Echo &lt;b&gt;" in page, LOST in page) == (True, True, True)
    given = {"agent": "highway-dqn", "episodes": 4, "context": 0, "training": 1, "testing": 1}
    assert ann.post(f"{ADD_RUN}?kind=closest-calls", given).status_code == 302
    stimuli = finished_run().stimulus_set
    shown = {"key": "shown", "type": "text", "text": "Watch.", "scenario": "training-01"}
    asked = {"key": "asked", "type": "predict_action", "scenario": "testing-01"}
    document = sample.document() | {
        "conditions": [{"key": "calls", "label": "Calls", "role": "closest_calls"}],
        "phases": [
            {"key": "train", "kind": "training", "items": [shown]},
            {"key": "test", "kind": "testing", "items": [asked | {"ask_confidence": False}]},
        ],
    }
    document.pop("analysis", None)
    study = save_draft(StudyDefinition.model_validate(document), stimuli, by=ann.user)
    publish(study)
    open_study(study)

    visitor = Visitor().start()
    assert "was its closest call" in visitor.html
    assert "was its closest call" not in visitor.submit().html
    test = stimuli.scenarios.get(name="testing-01")
    right = [action["key"] for action in test.actions].index(test.answer_key["actions"][0])
    assert visitor.submit({"action": right + 1}).code == "DONE1"
    assert visitor.participant.trials.get(position=2).responses.get().grades == {"action": True}


TYPED = {
    "caption": "ü, <b> $HOME",
    "share": "0.25",
    "colour": "blue",
    "depths": ["2", "3"],
    "weights": "{near: 2}",
    "window": "start: 3",
    "day": "2026-01-31",
}
SEEN = {
    "caption": "ü, <b> $HOME",
    "share": 0.25,
    "careful": False,
    "colour": "blue",
    "depths": [2, 3],
    "tags": ["a b", "c"],
    "span": [4, 5],
    "weights": {"near": 2},
    "window": {"start": 3},
    "day": "2026-01-31",
    "table": [".csv", "1,2"],
    "pictures": ["one.png"],
}


def test_every_kind_of_setting_is_a_flag(installed, tmp_path):
    (table := tmp_path / "table.csv").write_text("1,2")
    (pictures := tmp_path / "pictures").mkdir()
    (pictures / "one.png").touch()
    given = TYPED | {"tags": ["a b", "c"], "span": ["4", "5"], "no-careful": [], "no-render": []}
    given |= {"table": table, "pictures": pictures, "agent": "farm-dqn", "out": tmp_path / "out"}
    flags = [
        str(word)
        for name, value in given.items()
        for word in (f"--{name}", *(value if isinstance(value, list) else [value]))
    ]
    call_command("explain", "echo", *flags, "--hook", "math.sqrt")
    assert json.loads((tmp_path / "out/seen.json").read_bytes()) == SEEN | {"hook": "math.sqrt"}


def test_every_kind_of_setting_but_code_is_a_form_field(ann):
    given = TYPED | {"agent": "farm-dqn", "tags": "a b, c", "span": "4, 5", "hook": "math.sqrt"}
    given["table"] = SimpleUploadedFile("my table.csv", b"1,2")
    given["pictures"] = SimpleUploadedFile("pictures.zip", zip_of({"pictures/one.png": b""}))
    page = ann.post(f"{ADD_RUN}?kind=echo", given)
    assert page.status_code == 302, page.context["form"].errors
    run = finished_run()
    assert json.loads((run.out / "seen.json").read_bytes()) == SEEN
    again = ann.get(f"{ADD_RUN}?kind=echo&like={run.pk}").context["form"]
    assert (again["span"].value(), again["careful"].value()) == ("4, 5", False)


def test_every_kind_of_setting_but_code_is_an_option_of_the_api(ann):
    def file(name, content):
        return {"name": name, "base64": base64.b64encode(content).decode()}

    program, options = Program(ann.user), SEEN | {"agent": "farm-dqn"}
    listed = {one["name"]: one for one in program.ask("GET", "methods/")["results"]}
    assert ("closest-calls" in listed, listed["lost"]["problem"].startswith(LOST)) == (True, True)
    assert {option["name"] for option in listed["echo"]["options"]} & {*SEEN, "hook"} == {*SEEN}
    for wrong in ({"table": "/etc/passwd"}, {"hook": "os.system"}):
        body = {"method": "echo", "options": {"agent": "farm-dqn"} | wrong}
        assert next(iter(wrong)) in json.dumps(program.ask("POST", "runs/", body, status=400))
    options["table"] = file("table.csv", b"1,2")
    options["pictures"] = file("pictures.zip", zip_of({"one.png": b""}))
    program.ask("POST", "runs/", {"method": "echo", "options": options}, status=202)
    assert json.loads((finished_run().out / "seen.json").read_bytes()) == SEEN


def test_asking_for_a_broken_plugin_names_its_fault(ann, tmp_path):
    with pytest.raises(CommandError, match="lab_lost_module"):
        call_command("explain", "lost", "--agent", "farm-dqn", "--out", str(tmp_path))
    refusal = Program(ann.user).ask("POST", "runs/", {"method": "lost", "options": {}}, status=400)
    assert LOST in json.dumps(refusal)


def test_a_method_written_for_release_0_1_still_has_its_flags_and_its_form(
    ann, monkeypatch, capsys
):
    def check(options):
        if options["depth"] > 3:
            raise OptionError("depth", "Too deep.")

    module = SimpleNamespace(
        TITLE="Old",
        HELP="",
        SEES="numbers",
        FIRST_OPTIONS={"agent": None},
        add_arguments=lambda parser: parser.add_argument("--depth", type=int, default=1),
        check=check,
        run=lambda options: f"Depth {options['depth']}, seed {options['seed']}",
    )
    monkeypatch.setitem(METHODS, "old", module)
    call_command("explain", "old", "--agent", "farm-dqn", "--depth", "2", "--out", "unused")
    assert capsys.readouterr().out == "Depth 2, seed 0\n"
    refused = ann.post(f"{ADD_RUN}?kind=old", {"agent": "farm-dqn", "depth": 4})
    assert refused.context["form"].errors == {"depth": ["Too deep."]}
    ann.post(f"{ADD_RUN}?kind=old", {"agent": "farm-dqn", "depth": 3})
    run = Run.objects.get()
    work_off(run.job)
    assert "Depth 3, seed 0" in ann.get(run.get_absolute_url()).text


def test_a_job_that_release_0_1_queued_finds_its_uploads(tmp_path):
    (tmp_path / "words").write_text("actions: {}")
    found = stored_paths(tmp_path, recipes_for(Run)["acter"].options, {"words": "de.yaml"})
    assert found == {"words": tmp_path / "words"}
