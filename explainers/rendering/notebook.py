"""A scenario's clip as HTML that holds it, for a notebook."""

from base64 import b64encode
from dataclasses import replace
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from explainers.core.errors import ExplainerError
from explainers.core.scenario import PLAIN, Scenario
from explainers.rendering.lettering import Lettering
from explainers.tasks.protocol import Task


def as_html(task: Task, lettering: Lettering, scenario: Scenario, role: str) -> str:
    """Render `role`, or if the scenario has no such role, its first explanation."""
    from explainers.rendering.scenario_media import render_scenario

    role = role if role in scenario.views else next(iter(scenario.views), PLAIN)
    alone = replace(scenario, views={name: v for name, v in scenario.views.items() if name == role})
    with TemporaryDirectory() as scratch:
        try:
            media = render_scenario(task, lettering, Path(scratch), alone)["media"][role]
        except ExplainerError as refusal:
            return f"<p>{escape(scenario.id)} has no clip. {escape(str(refusal))}</p>"
        video = b64encode((Path(scratch) / media["video"]).read_bytes()).decode()
    text = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in media["text"].split("\n\n"))
    return (
        f'<video controls muted playsinline width="480" src="data:video/mp4;base64,{video}">'
        f"</video><details><summary>{escape(scenario.id)}, in words</summary>{text}</details>"
    )
