"""Studies in the shape of published ones, built in admin alone from uploaded media."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from scipy import stats

from studyplatform.jobs.models import Job
from studyplatform.stimuli.models import Stimulus
from studyplatform.studies.models import Item, Study
from tests.studyplatform.admin_forms import draft_problems, edit_as
from tests.studyplatform.exports import exported
from tests.studyplatform.footage import clip, picture
from tests.studyplatform.researchers import logged_in, work_off
from tests.studyplatform.visitor import Visitor


class Author:
    def __init__(self, title, source):
        self.client = logged_in("author")
        self.client.post("/admin/studies/study/add/", {"title": title, "source": source})
        self.study = Study.objects.get()

    def upload(self, files):
        uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
        posted = {"chosen": uploads, "description": "A maze."}
        page = self.client.post("/admin/stimuli/stimulusset/add/", posted)
        assert page.status_code == 302, page.context["form"].errors
        return work_off(Job.objects.first()).result["id"]

    def edit(self, row, changes=None, **new_rows):
        assert "errornote" not in edit_as(self.client, row, changes, **new_rows)

    def add(self, phase, item_type, **settings):
        posted = {"add_item": "", "type": item_type, "phase": self.phase(phase).pk}
        self.edit(self.client.post(self.study.get_absolute_url(), posted).url, settings)

    def phase(self, key):
        return self.study.phases.get(key=key)

    def launch(self):
        page = self.study.get_absolute_url()
        published = self.client.post(page, {"_then": "publish"}, follow=True)
        assert "Version 1 is published." in published.text, draft_problems(self.study)
        self.client.post(page, {"_then": "open"})

    def results(self, **options):
        self.client.post(f"/admin/studies/study/{self.study.pk}/results/", {"report": ""} | options)
        job = work_off(Job.objects.first())
        assert job.message == ""
        return json.loads((job.report.folder / "results.json").read_bytes())


AGENTS = ("hunter", "collector")
EXPLAINED = ("generated", "encoded")
OBJECTS = "The player\r\nPills\r\nPower pills\r\nGhosts\r\nBlue ghosts"


@pytest.fixture
def ganterfactual(db):
    """Three conditions, one with no explanation; sliders; capped choices with points; ratings."""
    author = Author("What matters to the agent", "nothing")
    files = {f"{agent}.bmp": picture("BMP") for agent in AGENTS} | {
        f"{agent}__{role}__{part}.png": picture()
        for agent in AGENTS
        for role in EXPLAINED
        for part in ("before", "after")
    }
    stimulus_set = author.upload(files)
    author.edit(
        author.study,
        conditions=[{"key": "control"}, *({"key": role, "role": role} for role in EXPLAINED)],
        phases=[
            {"key": "consent", "kind": "consent", "position": 1},
            {"key": "understanding", "kind": "testing", "position": 2},
            {"key": "satisfaction", "kind": "likert", "position": 3},
        ],
        scales=[{"key": "satisfaction", "items": "helpful, distracting"}],
        exclusions=[
            {"measure": "sliders_moved", "below": "0.01", "reason": "Never moved a slider"}
        ],
        hypotheses=[
            {"measure": "choice_points", "groups": "generated, control", "alternative": "greater"},
            {"measure": "satisfaction", "groups": "generated, encoded"},
        ],
    )
    author.edit(author.phase("understanding"), {"explained": "on", "shuffle": "on"})
    author.edit(author.phase("satisfaction"), {"conditions": EXPLAINED})
    author.add("consent", "consent", text="The terms.")
    task = {"question": "What matters most?", "options": OBJECTS, "most": 2, "points_wrong": -1}
    task |= {"correct": "Ghosts\r\nPills", "ask_confidence": "on", "ask_reason": "on"}
    author.add("understanding", "multiple_choice", scenario="?", **task)
    picked = {"phase": author.phase("understanding").pk, "scenario": AGENTS}
    author.client.post(f"/admin/attach/{stimulus_set}/", picked)
    author.edit(Item.objects.get(scenario="hunter"), {"correct": "Blue ghosts\r\nPills"})
    statements = "helpful: They helped me.\r\ndistracting (reversed): They distracted me."
    author.add("satisfaction", "likert", statements=statements, opt_out="Prefer not to say")
    author.launch()
    return author


def test_a_study_in_the_shape_of_ganterfactual_rl_runs_to_its_report(ganterfactual):
    taken = dict.fromkeys(["control", *EXPLAINED], 0)
    for _ in range(12):
        visitor = Visitor("/s/what-matters-to-the-agent/").start().submit({"consent": 1})
        arm = visitor.participant.condition
        taken[arm] += 1
        assert ('type="range"' in visitor.html) == (arm != "control")
        assert (
            visitor.client.get(re.search(r'<img src="([^"]+)"', visitor.html)[1]).status_code == 200
        )
        answer = {
            "choices": [2, 4] if arm == "generated" else [1],
            "confidence": 3,
            "reason": "So.",
        }
        visitor.answer([answer | {"slid": int((arm, taken[arm]) != ("encoded", 1))}] * 2)
        if arm != "control":
            visitor.submit({"rating-1": 4, "rating-2": 1 if arm == "generated" else 5})
        assert visitor.code

    rows = {row["condition"]: row for row in exported(ganterfactual.study)["participants"]}
    columns = ("choice_points", "choice_confidence", "distracting", "sliders_moved")
    assert [rows["generated"][name] for name in columns] == ["1", "3", "5", "1.0"]
    assert [rows["control"][name] for name in columns] == ["-1", "3", "", ""]
    points, satisfaction = (test for test in ganterfactual.results()["tests"][:2])
    assert (points["n"], points["u"], points["p"]) == ([4, 4], 16, pytest.approx(1 / 70))
    assert (satisfaction["n"], satisfaction["rank_biserial"]) == ([4, 3], 1)


def test_a_within_subject_study_runs_to_a_paired_test(db):
    author = Author("Both", "templates/within-subjects.yaml")
    names = [f"{group}-{n:02}" for group in ("training", "testing") for n in (1, 2)]
    table = "scenario,actions,steps,step,answer\n" + "".join(
        f"{n},Go|Stop|Turn,Go|Go,2,Stop\n" for n in names
    )
    roles = ("plain", "counterfactual", "non_actionable")
    video = clip("webm", "libvpx")
    files = {f"{name}__{role}.webm": video for name in names for role in roles}
    stimulus_set = author.upload(files | {"keys.csv": table.encode()})
    author.client.post(
        f"/admin/attach/{stimulus_set}/", {"attach": "groups", "study": author.study.pk}
    )
    author.launch()
    call_command("simulate", "both", "--participants", "12", "--effect", "2")

    tables = exported(author.study, include_simulated=True)
    people = tables["participants"]
    assert sorted(row["condition"] for row in people) == ["order_1"] * 6 + ["order_2"] * 6
    training = (row for row in tables["responses"] if row["phase"] == "training" and row["role"])
    assert {(r["condition"], r["scenario"], r["role"], r["treatment"]) for r in training} == {
        ("order_1", "training-01", roles[1], roles[1]),
        ("order_1", "training-02", roles[2], roles[2]),
        ("order_2", "training-01", roles[2], roles[2]),
        ("order_2", "training-02", roles[1], roles[1]),
    }
    parts = ("useful", "actionable", "confusing")
    gains = [
        sum(int(r[f"{p}_{roles[1]}"]) - int(r[f"{p}_{roles[2]}"]) for p in parts) for r in people
    ]
    signs = stats.PermutationMethod(n_resamples=float("inf"))
    expected = stats.wilcoxon([g for g in gains if g], alternative="greater", method=signs).pvalue
    paired = author.results(include_simulated="on")["tests"][1]
    assert (paired["test"], paired["p"]) == ("wilcoxon", pytest.approx(expected))
    assert paired["p"] < 0.01


def place_of(visitor, stimulus_set, scenario, role, name):
    """Where that stimulus stands on the visitor's page, from 1, going by the bytes they get."""
    rows = Stimulus.objects.filter(scenario__stimulus_set=stimulus_set, scenario__name=scenario)
    stimulus = rows.get(role=role)
    wanted = (stimulus.video or stimulus.image).path.read_bytes()
    urls = re.findall(rf'src="([^"]+{name})"', visitor.html)
    return [visitor.client.get(url).getvalue() for url in urls].index(wanted) + 1


def test_a_study_in_the_shape_of_highlights_leaves_out_who_did_not_watch(db):
    author = Author("Pairs", "templates/two-agents.yaml")
    sizes = {"better": (64, 32), "worse": (32, 32)}
    stimulus_set = author.upload({f"pair__{r}.mp4": clip(size=size) for r, size in sizes.items()})
    picked = {"phase": author.phase("comparisons").pk, "scenario": "pair"}
    author.client.post(f"/admin/attach/{stimulus_set}/", picked)
    author.study.exclusions.create(measure="clips_watched", below=0.5)
    author.launch()
    for role, watched in (("better", 1), ("better", 1), ("worse", 1), ("worse", 0)):
        visitor = Visitor("/s/pairs/").start().answer([{"consent": 1}, {}])
        side = place_of(visitor, stimulus_set, "pair", role, "clip.mp4")
        answer = {"side": side, "confidence": 3, "watched": watched, "excused": 1 - watched}
        assert visitor.answer([answer, {}]).code

    people = exported(author.study)["participants"]
    assert [row["comparison_score"] for row in people] == ["1", "1", "0", "0"]
    assert author.results()["tests"][0]["n"] == [3]


def test_a_study_in_the_shape_of_raccer_scores_predictions_and_a_choice_of_agent(db):
    author = Author("What next", "nothing")
    table = b"scenario,actions,answer\nstate,Left|Right|Shoot,Shoot\n"
    files = {f"{name}.png": picture(size=(32, 32 + n)) for n, name in enumerate(["state", *AGENTS])}
    stimulus_set = author.upload(files | {"keys.csv": table})
    phases = [{"key": "test", "kind": "testing", "position": 1}]
    author.edit(author.study, conditions=[{"key": "all"}], phases=phases)
    picked = {"phase": author.phase("test").pk, "scenario": "state"}
    author.client.post(f"/admin/attach/{stimulus_set}/", picked)
    pair = {"scenario": "hunter", "second_scenario": "collector", "correct": "second"}
    author.add("test", "side_by_side", opt_out="I don't know", **pair)
    author.launch()
    for action, knows in ((3, True), (1, False)):
        visitor = Visitor("/s/what-next/").start().submit({"action": action, "confidence": 2})
        side = place_of(visitor, stimulus_set, "collector", "plain", "image") if knows else 3
        assert visitor.submit({"side": side}).code

    tables = exported(author.study)
    scores = [(r["prediction_accuracy"], r["comparison_score"]) for r in tables["participants"]]
    assert scores == [("1", "1"), ("0", "0")]
    assert [row["side_by_side.side"] for row in tables["wide"]] == ["second", "neither"]


def test_a_study_in_the_shape_of_olsons_keeps_its_two_tasks_apart(db):
    """Real frames are told from generated ones; then each condition looks for the flawed agent."""
    author = Author("Flaws", "nothing")
    names = ["frame", *(f"{agent}__{role}" for agent in AGENTS for role in EXPLAINED)]
    stimulus_set = author.upload({f"{n}.png": picture(size=(32, 32 + len(n))) for n in names})
    author.edit(
        author.study,
        {"stimulus_set": stimulus_set},
        conditions=[{"key": role, "role": role} for role in EXPLAINED],
        phases=[
            {"key": "frames", "kind": "testing", "position": 1},
            {"key": "agents", "kind": "testing", "position": 2},
        ],
    )
    author.edit(author.phase("agents"), {"explained": "on"})
    task = {"question": "Is it real?", "options": "Real\r\nGenerated", "correct": "Generated"}
    author.add("frames", "choice", scenario="frame", measure="frames_told", **task)
    pair = {"scenario": "hunter", "second_scenario": "collector", "correct": "first"}
    author.add("agents", "side_by_side", question="Which is flawed?", measure="flaws_found", **pair)
    author.launch()
    for choice, agent in ((2, "collector"), (1, "hunter")):
        visitor = Visitor("/s/flaws/").start().submit({"choice": choice})
        side = place_of(visitor, stimulus_set, agent, visitor.participant.condition, "image")
        assert visitor.submit({"side": side}).code

    people = exported(author.study)["participants"]
    assert [(row["frames_told"], row["flaws_found"]) for row in people] == [("1", "0"), ("0", "1")]
