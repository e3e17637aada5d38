from pathlib import Path

from django.db import models

from studyplatform.jobs.models import Job
from studyplatform.studies.models import Study


class StudyResults(Study):
    """Gives each study a second page in admin."""

    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = "results"


class Report(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    job = models.OneToOneField(Job, models.PROTECT, related_name="report")
    includes_simulated = models.BooleanField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.job.title

    @property
    def folder(self) -> Path:
        """Each attempt has its own, so that one presumed dead cannot write into a later one's."""
        return self.job.folder / f"attempt-{self.job.attempt}"
