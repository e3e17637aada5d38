"""Statistics and a report from a study export or any table. Needs neither Django nor torch."""

from analysis.errors import AnalysisError
from analysis.frames import mann_whitney
from analysis.pipeline import analyze
from analysis.results import Results
from analysis.stats.mann_whitney import ALTERNATIVES, Alternative, MannWhitney

__all__ = [
    "ALTERNATIVES",
    "Alternative",
    "AnalysisError",
    "MannWhitney",
    "Results",
    "analyze",
    "mann_whitney",
]
