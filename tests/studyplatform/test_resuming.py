"""A real worker is killed in the middle of a real ACTER run."""

import subprocess
from contextlib import contextmanager

import pytest
from django.utils import timezone

from explainers.app.models import Run
from explainers.running.runner import UNITS
from studyplatform.jobs.lease import STALE_AFTER
from studyplatform.jobs.models import Job
from tests import sites
from tests.programs import wait_until
from tests.studyplatform.researchers import logged_in

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def worker_until_killed(data_folder):
    env = sites.site_env(data_folder) | {"LOKY_MAX_CPU_COUNT": "1"}
    with subprocess.Popen([*sites.COMMAND, "worker"], env=env) as worker:
        try:
            yield
        finally:
            worker.kill()


def test_a_killed_workers_run_resumes_from_its_finished_units(data_folder):
    form = {"agent": "highway-dqn", "seed": 25, "episodes": 2}
    assert logged_in("ann").post("/admin/explainers/run/add/?kind=acter", form).status_code == 302
    run = Run.objects.get()

    def clips():
        return {path: path.stat().st_mtime_ns for path in run.out.glob("**/episode-25/*.mp4")}

    with worker_until_killed(data_folder):
        wait_until(lambda: any((run.out / UNITS).glob("verifying*")), "the first scenario")
    finished = clips()
    Job.objects.update(heartbeat_at=timezone.now() - STALE_AFTER)
    with worker_until_killed(data_folder):
        wait_until(Job.objects.filter(finished_at__isnull=False).exists, "the second attempt")

    assert Job.objects.values_list("state", "attempt").get() == ("succeeded", 2)
    assert clips() == finished != {}
    assert Run.objects.get().stimulus_set.scenarios.count() == 2
