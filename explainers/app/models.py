"""What researchers have jobs make: agents, generators, and runs of an explanation method."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify

from studyplatform.accounts.teams import Owned
from studyplatform.jobs.models import Job
from studyplatform.stimuli.models import StimulusSet


class Work(Owned):
    title = models.CharField(max_length=200)
    recipe = models.CharField(max_length=50)
    """The name of the method or trainer that makes it, or `upload`."""
    options = models.JSONField(default=dict)
    """Those of the command that were given. An agent or generator is named as in `catalogue`."""
    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    job = models.OneToOneField(Job, models.PROTECT, related_name="%(class)s")
    summary = models.TextField(blank=True)
    """What the command said when it had finished."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse(f"admin:explainers_{self._meta.model_name}_change", args=[self.pk])

    @property
    def folder(self) -> Path:
        return settings.DATA_DIR / "explainers" / self.token.hex

    @property
    def inputs(self) -> Path:
        return self.folder / "in"

    @property
    def out(self) -> Path:
        """A trained agent takes its name from its folder."""
        return self.folder / "out" / (slugify(self.title)[:60] or "agent")


class Agent(Work):
    class Sees(models.TextChoices):
        NUMBERS = "numbers"
        PIXELS = "pixels"

    sees = models.CharField(max_length=10, choices=Sees, blank=True)
    task = models.CharField(max_length=200, blank=True)


class Generator(Work):
    """Draws the counterfactual states of one pixel agent."""

    @property
    def method(self) -> str:
        return self.options.get("method", "safe-rl")

    @property
    def agent(self) -> str:
        """Its agent, named as in `catalogue`."""
        return self.options["agent"]


class Run(Work):
    stimulus_set = models.ForeignKey(StimulusSet, models.SET_NULL, null=True)

    class Meta(Work.Meta):
        verbose_name = "explanation run"
