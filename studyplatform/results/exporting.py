"""Write a study's export: three tables, a codebook, and the frozen definitions."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from studyplatform.participation.models import Participant
from studyplatform.refusal import Refusal
from studyplatform.results import tables
from studyplatform.results.codebook import CODEBOOK_COLUMNS, codebook_rows, table_columns
from studyplatform.results.csv_files import table_writer
from studyplatform.studies.item_types.base import Measure
from studyplatform.studies.models import Study, Version
from studyplatform.studies.yaml_format import to_yaml

FORMAT_VERSION = 1
DESCRIPTION = "export.json"
CHUNK = 200


def export_study(
    study: Study, out: Path, *, include_simulated: bool = False, include_ids: bool = False
) -> int:
    """The number of participants written. An earlier export of the same study is replaced."""
    _refuse_to_overwrite(study, out)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out, prefix=".partial-") as scratch, _snapshot():
        count = _write(study, Path(scratch), include_simulated, include_ids)
        for file in sorted(path for path in Path(scratch).rglob("*") if path.is_file()):
            target = out / file.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
    return count


def _write(study: Study, folder: Path, include_simulated: bool, include_ids: bool) -> int:
    now = timezone.now()
    participants = study.participants.filter(**{} if include_simulated else {"simulated": False})
    versions = _versions_used(study, participants)
    measures = {name: m for v in versions for name, m in v.definition.measures().items()}
    columns = table_columns(measures, include_ids)
    with ExitStack() as files:
        write = {n: files.enter_context(table_writer(folder / n, columns[n])) for n in columns}
        for participant in _with_their_data(participants):
            write["participants.csv"]([tables.participant_row(participant, now)])
            write["responses.csv"](tables.response_rows(participant))
            write["events.csv"](tables.event_rows(participant))
    with table_writer(folder / "codebook.csv", CODEBOOK_COLUMNS) as write_codebook:
        write_codebook(codebook_rows(columns, measures))

    (folder / "definitions").mkdir()
    for version in versions:
        (folder / _definition_file(version)).write_text(to_yaml(version.definition), "utf-8")
    description = _description(versions, measures, now)
    description["includes_simulated"] = participants.filter(simulated=True).exists()
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n", "utf-8")
    return participants.count()


def _versions_used(study: Study, participants: QuerySet[Participant]) -> list[Version]:
    """A version that nobody took has no say, so a plan cannot be rewritten after the data."""
    latest = study.latest_version()
    if latest is None:
        raise Refusal(f"The study {study.slug!r} has never been published, so it has no data.")
    return list(study.versions.filter(pk__in=participants.values("version"))) or [latest]


def _with_their_data(participants: QuerySet[Participant]) -> Iterator[Participant]:
    rows = participants.select_related("version", "recruiter_id").defer("version__document")
    return rows.prefetch_related("trials__responses", "trials__events").iterator(CHUNK)


def _description(
    versions: list[Version], measures: dict[str, Measure], now: datetime
) -> dict[str, Any]:
    last = versions[-1].definition
    labels = {c.key: c.label or c.key for v in versions for c in v.definition.conditions}
    return {
        "format_version": FORMAT_VERSION,
        "study": {"slug": last.slug, "title": last.title},
        "exported_at": now.isoformat(timespec="seconds"),
        "versions": [
            {"number": v.number, "digest": v.digest, "definition": _definition_file(v)}
            for v in versions
        ],
        "conditions": [{"key": key, "label": label} for key, label in labels.items()],
        "measures": [asdict(measure) for measure in measures.values()],
        "analysis": last.analysis.model_dump(),
    }


def _definition_file(version: Version) -> str:
    return f"definitions/version-{version.number}.yaml"


def _refuse_to_overwrite(study: Study, out: Path) -> None:
    ours = [*table_columns({}, False), "codebook.csv", DESCRIPTION]
    if not any((out / name).exists() for name in ours):
        return
    try:
        slug = json.loads((out / DESCRIPTION).read_bytes())["study"]["slug"]
    except (OSError, ValueError, KeyError, TypeError):
        slug = None
    if slug != study.slug:
        raise Refusal(
            f"{out} holds tables that are not this study's export. Choose another folder."
        )


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read one moment's data while participants go on answering.

    `transaction.atomic` would take SQLite's write lock, and so hold them all up.
    """
    if connection.in_atomic_block:
        yield
        return
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
