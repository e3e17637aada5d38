"""A real Dask scheduler with two worker processes, on loopback."""

import os
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

from explainers import ExplainerError, explain
from explainers.core import cluster
from explainers.core.units import Units
from tests.programs import free_port, need, running

WORKER = [sys.executable, "-m", "distributed.cli.dask_worker", "--no-nanny", "--no-dashboard"]


@pytest.fixture(scope="module")
def client(tmp_path_factory, pytestconfig):
    need(find_spec("distributed"), "Dask")
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, scheduler_kwargs={"allowed_failures": 0}, **options) as scheduler,
        Client(scheduler, set_as_default=False) as client,
    ):
        env = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), "OMP_NUM_THREADS": "1"}
        command = [*WORKER, scheduler.scheduler_address, "--host", "127.0.0.1", "--nthreads"]
        client.worker = lambda threads=1: running(
            [*command, threads], env=env, cwd=tmp_path_factory.mktemp("worker")
        )
        with client.worker(), client.worker():
            client.wait_for_workers(2)
            yield client


@pytest.fixture
def run_units(client, tmp_path):
    """Calls each of some functions in a unit. Each call of it is a new run in the same folder."""

    def run(*functions, address=client.scheduler.address):
        units = Units(tmp_path / "units", 1, cluster_address=address)
        return list(units.map("", lambda place: functions[place](), range(len(functions))))

    return run


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in found}


def test_it_gives_the_same_files_as_one_core(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = partial(explain, "highway", "highway-dqn", episodes=11, seed=15, workers=1)
    run(out=Path("here"))
    monkeypatch.setenv(cluster.VARIABLE, client.scheduler.address)
    monkeypatch.setattr("explainers.methods.acter.explaining.explain_failure", None)  # Only here.
    assert len(run(out=Path("there"))) == 1
    assert sum(name.suffix == ".mp4" for name in files(tmp_path / "there")) == 3
    assert files(tmp_path / "there") == files(tmp_path / "here")


def test_a_method_of_states_gives_the_same_there_too(client, tmp_path, monkeypatch):
    run = partial(explain, None, "highway-pixels-dqn", method="scene", states=3, render=False)
    run(out=tmp_path / "here")
    monkeypatch.setenv(cluster.VARIABLE, client.scheduler.address)
    monkeypatch.setattr("explainers.methods.safe_rl.scenes.search.possible_edits", None)
    assert len(run(out=tmp_path / "there")) == 3
    assert files(tmp_path / "there") == files(tmp_path / "here")


def test_every_worker_gets_units_and_finished_ones_are_not_redone(client, run_units):
    from distributed import Event

    def meet(mine, other):
        Event(mine).set()
        return Event(other).wait(120) and os.getpid()

    first = run_units(partial(meet, "a", "b"), partial(meet, "b", "a"))
    assert set(first) == set(client.run(os.getpid).values())
    assert run_units(None, None, lambda: 3) == [*first, 3]


def test_a_units_refusal_arrives_as_it_is(run_units):
    def refuse():
        raise ExplainerError("Not this one.")

    with pytest.raises(ExplainerError, match=r"^Not this one"):
        run_units(refuse)


def test_workers_that_could_not_give_the_same_results_are_refused(client, run_units, monkeypatch):
    with monkeypatch.context() as patch:
        here = os.getpid()
        patch.setattr(cluster, "version", lambda _: "1" if os.getpid() == here else "2")
        with pytest.raises(ExplainerError, match=r"has xrl-study-platform 1, and the .* has 2"):
            run_units(os.getpid)
    with client.worker(threads=2):
        client.wait_for_workers(3)
        with pytest.raises(ExplainerError, match="has 2 threads"):
            run_units(os.getpid)
        client.retire_workers([name for name, count in client.nthreads().items() if count == 2])


def test_a_folder_that_the_workers_cannot_see_is_refused(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # So the same path is another folder for them.
    with pytest.raises(ExplainerError, match="cannot see out"):
        next(cluster.run_on_cluster(client.scheduler.address, {}, Path("out/units")))


def test_no_scheduler_is_a_refusal_and_no_reason_to_work_here(run_units, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with pytest.raises(ExplainerError, match="where no Dask scheduler answers"):
        run_units(os.getpid, address=f"tcp://127.0.0.1:{free_port()}")


def test_a_unit_that_kills_its_worker_ends_the_run_and_the_last_worker_goes_on(client, run_units):
    """It comes last, since it leaves the cluster a worker short."""
    with pytest.raises(ExplainerError, match="lost some of the work"):
        run_units(partial(os._exit, 1))
    assert run_units(os.getpid) == list(client.run(os.getpid).values())
