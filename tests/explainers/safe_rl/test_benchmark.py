import io
import json

import pytest
from django.core.management import CommandError, call_command

from explainers.agents.training.pixel_recipes import EPISODES

TINY = "--agent highway-pixels-dqn --steps 1 --states 100 --test-states 3 --backbone none"


def benchmark(out, options):
    printed = io.StringIO()
    call_command("benchmark", "safe-rl", *options.split(), f"--out={out}", stdout=printed)
    rows = [
        line.strip("| ").split(" | ") for line in printed.getvalue().splitlines() if "|" in line
    ]
    return rows, json.loads((out / "results.json").read_bytes())["tasks"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("benchmark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("explainers.methods.safe_rl.training.VALIDATION_STATES", 2)
        benchmark(out, f"{TINY} --ablation")
    return out


def test_every_method_has_a_row_with_its_budget_and_the_agents_score(out):
    rows, results = benchmark(out, f"{TINY} --ablation --tables-only")
    assert rows[0][:7] == ["Agent", "Method", "FID", "LPIPS", "Prx", "Spr %", "Vld %"]
    by_method = {row[1]: dict(zip(rows[0], row, strict=True)) for row in rows[2:10]}
    assert [*by_method][:5] == [
        "Olson et al.", "Huber et al.", "SAFE-RL, the paper's design", "SAFE-RL", "Scene edits",
    ]  # fmt: skip
    measured = results["highway"]["highway-pixels-dqn"]
    assert by_method["Huber et al."]["Prx"] == f"{measured['methods']['huber']['proximity']:.2f}"
    assert by_method["SAFE-RL"]["Training"].startswith("1; ")
    one_pass = measured["methods"]["safe-rl"]["validity_one_pass"]
    assert by_method["SAFE-RL"]["Vld %"].endswith(f" ({100 * one_pass:.1f})")
    assert by_method["*Control: do nothing*"]["Vld %"] == "0.0"
    for row in by_method.values():
        assert row["FID"] == "not measured"
        assert row["Agent's return"].startswith(f"{measured['test']['mean_return']:.1f} (random")
    assert [row[:2] for row in rows[12:16]] == [["0", "0"], ["0", "1"], ["1", "0"], ["1", "1"]]


def test_it_resumes_and_does_only_what_is_missing(out):
    folder = out / "highway" / "highway-pixels-dqn"
    before = json.loads((folder / "results" / "huber.json").read_bytes())
    (folder / "results" / "huber.json").unlink()
    kept = [folder / "huber" / "weights.safetensors", folder / "results" / "olson.json"]
    times = [path.stat().st_mtime_ns for path in kept]
    benchmark(out, TINY)
    assert json.loads((folder / "results" / "huber.json").read_bytes()) == before
    assert [path.stat().st_mtime_ns for path in kept] == times
    with pytest.raises(CommandError, match="other test_states"):
        benchmark(out, f"{TINY} --test-states 4")


def test_the_overview_has_the_mean_and_range_of_the_seeds_beside_the_paper(out):
    rows, _ = benchmark(out, f"{TINY} --method safe-rl --seeds 2")
    row, folder = dict(zip(rows[-3], rows[-1], strict=True)), out / "highway" / "highway-pixels-dqn"
    names = "safe-rl", "safe-rl-repeat-1"
    seeds = [json.loads((folder / name / "generator.json").read_bytes()) for name in names]
    assert [own["settings"]["seed"] for own in seeds] == [0, 1]
    results = [json.loads((folder / "results" / f"{name}.json").read_bytes()) for name in names]
    low, high = sorted(100 * own["validity_visible"] for own in results)
    assert row["SAFE-RL"].startswith(f"{(low + high) / 2:.1f} ({low:.1f} to {high:.1f}); ")
    assert row["Paper: Olson / Huber / SAFE-RL"] == "100 / 74 / 100"


def test_cells_that_were_not_measured_say_so(out):
    rows, _ = benchmark(out, "--task pong --agent ppo --method safe-rl --tables-only")
    assert rows[2] == ["ppo", "SAFE-RL", *["not measured"] * 9, "0", "not run", "not measured"]


def test_it_trains_an_agent_and_calls_it_weak(tmp_path, monkeypatch):
    monkeypatch.setitem(EPISODES, "highway", (1, 2))
    rows, results = benchmark(
        tmp_path, TINY.replace("highway-pixels-dqn", "a2c") + " --method scene"
    )
    assert results["highway"]["a2c"]["training"]["algorithm"] == "a2c"
    assert rows[2][0].startswith("a2c (8; ")
    assert rows[2][-1].endswith(", weak")
    with pytest.raises(CommandError, match="other seed"):
        benchmark(tmp_path, TINY.replace("highway-pixels-dqn", "a2c") + " --seed 1")
