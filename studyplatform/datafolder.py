"""The one folder that holds the database, the media, the jobs' files and the secret key."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock


def create_data_folder() -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def prepare_data_folder() -> None:
    """Create and migrate it. Several processes may do so at once."""
    from django.db.migrations.executor import MigrationExecutor

    create_data_folder()
    with FileLock(settings.DATA_DIR / "prepare.lock"):
        _keep_secret_key()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)


def _keep_secret_key() -> None:
    """Settings start with a throwaway key, so that loading them reads and writes nothing."""
    path = settings.DATA_DIR / "secret-key"
    if not path.exists() or not path.read_text():
        path.touch(mode=0o600)
        path.write_text(settings.SECRET_KEY)
    settings.SECRET_KEY = path.read_text()
