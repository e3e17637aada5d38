"""The base of the explainers' commands. They import the libraries only once they run."""

from explainers.core.errors import ExplainerError
from studyplatform.commands import PlatformCommand
from studyplatform.refusal import Refusal


class ExplainerCommand(PlatformCommand):
    needs_data = False
    refusals = (Refusal, ExplainerError)
