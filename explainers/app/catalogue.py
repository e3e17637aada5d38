"""The agents and generators that a researcher may use: those shipped, and their team's.

A form names a shipped agent by its name, and any other by its row's number. Never by a path.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import QuerySet

import study_content
from explainers.agents.abilities import abilities_of
from explainers.app.models import Agent, Generator
from explainers.core.files import read_config
from studyplatform.accounts.teams import visible
from studyplatform.jobs.models import Job

CONTENT = Path(study_content.__file__).parent
FIRST_TASK = "highway"
ROADS = ("highway", "roundabout")
"""The pixel tasks whose scenes can be edited."""


@dataclass(frozen=True)
class UsableAgent:
    title: str
    sees: str
    task: str
    folder: Path

    @property
    def abilities(self) -> frozenset[str]:
        description = self.folder / "agent.json"
        return abilities_of(read_config(description)) if description.is_file() else frozenset()


def sees_of(description: dict[str, Any]) -> str:
    return Agent.Sees.PIXELS if "architecture" in description else Agent.Sees.NUMBERS


def shipped_agents() -> dict[str, UsableAgent]:
    found = {path.parent: read_config(path) for path in CONTENT.glob("agents/*/agent.json")}
    return {
        folder.name: UsableAgent(folder.name, sees_of(found[folder]), found[folder]["task"], folder)
        for folder in sorted(found, key=lambda own: (found[own]["task"] != FIRST_TASK, own))
    }


def usable_agents(user: Any) -> dict[str, UsableAgent]:
    rows = _finished(Agent, user)
    own = {str(row.pk): UsableAgent(row.title, row.sees, row.task, row.out) for row in rows}
    return shipped_agents() | own


def usable_generators(user: Any, method: str | None = None) -> dict[str, Generator]:
    """Those for a method, or for any. The latest comes first."""
    return {str(row.pk): row for row in _finished(Generator, user) if method in (None, row.method)}


def latest_generator(user: Any, agent: str, method: str) -> str | None:
    rows = usable_generators(user, method).items()
    return next((key for key, row in rows if row.agent == agent), None)


def has_shipped_generator(agent: str, method: str) -> bool:
    found = map(read_config, CONTENT.glob("generators/*/generator.json"))
    return any(
        (own["agent"]["name"], own["settings"]["method"]) == (agent, method) for own in found
    )


def _finished(model: Any, user: Any) -> QuerySet[Any]:
    return visible(model.objects, user).filter(job__state=Job.State.SUCCEEDED)
