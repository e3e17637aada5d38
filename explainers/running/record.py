"""The content of `run.json`: everything that decides a run's result."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from explainers.agents.digests import INSTALLED, content_digest
from explainers.agents.interface import Agent
from explainers.core.method import Method
from explainers.core.plugins import METHOD_GROUP, OUR_PACKAGE, package_of, plugins
from explainers.core.provenance import code_identity, recorded, versions
from explainers.core.settings import SharedSettings
from explainers.rendering.lettering import Lettering
from explainers.tasks.description import description_of
from explainers.tasks.failure_rules import NAMED, NO_FAILURE, FailureRule
from explainers.tasks.protocol import Task

LIBRARIES = (OUR_PACKAGE, "highway-env", "gymnasium", "pymoo", "numpy")


def run_record(
    method: Method,
    task: Task,
    agent: Agent,
    other_agent: Agent | None,
    settings: SharedSettings,
    lettering: Lettering,
) -> dict[str, Any]:
    entry = plugins(METHOD_GROUP).get(method.name)
    package = package_of(entry) if entry else None
    packages = [*LIBRARIES, *["torch"] * ("torch module" in agent.abilities), package]
    is_named = task.rule.name.partition(":")[0] in (*NAMED, NO_FAILURE.name)
    return {
        "method": method.name,
        **({} if package == OUR_PACKAGE else {"code": _code_identity(method)}),
        "settings": recorded(settings.model_dump()),
        **lettering.record(),
        "task": task.name,
        "env_id": task.env_id,
        "env_config": task.env_config,
        "env_kwargs": task.env_kwargs,
        "engine": task.engine,
        "environment": task.signature,
        "failure": task.rule.name if is_named else _failure_identity(task.rule),
        "description": description_of(task).model_dump(),
        "agent": _agent_identity(agent),
        **({"other_agent": _agent_identity(other_agent)} if other_agent else {}),
        "versions": versions(*filter(None, packages)),
    }


def _failure_identity(rule: FailureRule) -> dict[str, str]:
    return code_identity(getattr(rule.test, "function", rule.test))


def _agent_identity(agent: Agent) -> dict[str, str]:
    return {"name": agent.name, "sha256": agent.digest()}


def _code_identity(method: Method) -> dict[str, str]:
    """Of the user's code that its function reaches, and of the files of an installed package."""
    identity = {"sha256": content_digest(method.explain, as_released=False)}
    package = sys.modules.get(str(getattr(method.explain, "__module__", "")).partition(".")[0])
    if INSTALLED.search(file := getattr(package, "__file__", None) or ""):
        files = Path(file).parent.rglob("*.py") if hasattr(package, "__path__") else [Path(file)]
        source = b"".join(path.read_bytes() for path in sorted(files))
        identity["files_sha256"] = hashlib.sha256(source).hexdigest()
    return identity
