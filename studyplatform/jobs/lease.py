"""One attempt's right to write to its job."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from studyplatform.jobs.models import Job

HEARTBEAT_S = 2.0
STALE_AFTER = timedelta(seconds=30)


@dataclass(frozen=True)
class Lease:
    """Each write says whether it held. A cancel or the reaper may have taken the job away."""

    job_id: int
    attempt: int

    def claim(self) -> bool:
        return self._write(Job.State.QUEUED, state=Job.State.RUNNING)

    def beat(self) -> bool:
        return self._write(Job.State.RUNNING)

    def report(self, progress: float, message: str) -> bool:
        return self._write(Job.State.RUNNING, progress=progress, message=message)

    def succeed(self) -> bool:
        return self._finish(Job.State.SUCCEEDED, progress=1, message="")

    def fail(self, message: str) -> bool:
        return self._finish(Job.State.FAILED, message=message)

    def _finish(self, state: str, **fields: Any) -> bool:
        return self._write(Job.State.RUNNING, state=state, finished_at=timezone.now(), **fields)

    def _write(self, expected_state: str, **fields: Any) -> bool:
        row = Job.objects.filter(pk=self.job_id, attempt=self.attempt, state=expected_state)
        return row.update(heartbeat_at=timezone.now(), **fields) == 1
