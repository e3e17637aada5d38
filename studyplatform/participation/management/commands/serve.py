from argparse import ArgumentParser
from typing import Any

from studyplatform import serving
from studyplatform.commands import PlatformCommand, between


class Command(PlatformCommand):
    help = "Serve the site, with a worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default=serving.DEFAULT_HOST, help="default: %(default)s")
        parser.add_argument("--port", type=between(0, 65535), default=serving.DEFAULT_PORT)
        parser.add_argument("--no-worker", action="store_true", help="start no worker")

    def handle(self, *, host: str, port: int, no_worker: bool, **_: Any) -> None:
        with serving.listen(host, port) as listener:
            url = serving.site_url(host, listener.getsockname()[1])
            self.stdout.write(f"Admin: {url}/admin/\nPress Ctrl+C to stop.")
            self.stdout.flush()
            serving.serve(listener, with_worker=not no_worker)
