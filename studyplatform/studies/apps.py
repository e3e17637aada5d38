"""The app's configuration, with a system check that names broken plug-ins."""

from typing import Any

from django.apps import AppConfig
from django.core import checks


class StudiesConfig(AppConfig):
    name = "studyplatform.studies"

    def ready(self) -> None:
        checks.register(check_plugins)


def check_plugins(**_: Any) -> list[checks.CheckMessage]:
    """Warnings, since an error would stop commands that have no use for the plug-in."""
    from studyplatform.studies.item_types import plugin_problems  # It needs the models.

    hint = "Mend or uninstall that package, then start the site again."
    return [checks.Warning(problem, hint, id="studies.W001") for problem in plugin_problems()]
