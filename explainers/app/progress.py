"""Show how far long work is: on the terminal, or on its page if a job is doing it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

from explainers.core.budget import Budget
from studyplatform import commands
from studyplatform.jobs.progress import Reporter

_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def progress(items: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    reporter = _reporter.get()
    return (reporter.each if reporter else commands.progress)(items, description, total)


@contextmanager
def budget_bar(description: str) -> Iterator[Callable[..., None]]:
    """Yields a function to call with a `Budget` and, if there are any, figures by name."""
    layout = "{desc}: {percentage:3.0f}%|{bar:12}| {elapsed}<{remaining}{postfix}"
    with ExitStack() as stack:
        bars: list[Any] = []

        def show(budget: Budget, figures: Mapping[str, float] | None = None) -> None:
            shown = (f"{name} {value:.3g}" for name, value in (figures or {}).items())
            detail = ", ".join([f"step {budget.steps:,}", *shown])
            if reporter := _reporter.get():
                reporter(description, budget.share, detail)
                return
            if not bars:  # Only now, so that it follows earlier bars and knows where a run resumes.
                own = tqdm(
                    None, description, 1, initial=budget.share, bar_format=layout, mininterval=1
                )
                bars.append(stack.enter_context(own))
            bars[0].set_postfix_str(detail, refresh=False)
            bars[0].update(budget.share - bars[0].n)

        yield show
