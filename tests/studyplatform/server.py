"""The real site in a process of its own, on a free loopback port."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_site(data, *options):
    """Yields its address."""
    command = [sys.executable, "-P", "-m", "studyplatform", "serve", "--port", "0", *options]
    env = os.environ | {"STUDYPLATFORM_DATA": str(data), "STUDYPLATFORM_URL": ""}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert found, "The server did not start."
            yield found[0]
        finally:
            server.terminate()
