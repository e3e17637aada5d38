"""Writing the output files so that a failure leaves the earlier ones whole."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from analysis.errors import AnalysisError


def write_files(folder: Path, texts: dict[str, str]) -> None:
    """Write every file under a temporary name, and only then move them into place."""
    drafts = {name: folder / f".{name}.{uuid4().hex}" for name in texts}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, draft in drafts.items():
            draft.write_text(texts[name], encoding="utf-8")
        for name, draft in drafts.items():
            draft.replace(folder / name)
    except OSError as error:
        raise AnalysisError(
            f"Cannot write to the folder {folder}: {error.strerror}. Choose another with --out."
        ) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
