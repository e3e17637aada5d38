"""The site on a loopback port of its own, behind a connection that a test can break."""

import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from django.db import connections

from tests.programs import PATIENCE_S

REPORT_ERRORS = """
for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
  addEventListener(kind, (event) => {
    navigator.sendBeacon("/error", `${kind}: ${event.message ?? event.reason ?? event.blockedURI}`);
  });
}
"""


class Network:
    """`fate` is given each request's method and path, and returns None to let it through.

    Else it returns `cut`, `cut reply`, `hang`, `hang halfway`, or the status to answer with.
    """

    def __init__(self, site):
        self.fate, self.errors, self.url = _through, [], ""
        self.prelude = ""
        """A script that runs before each page's own."""
        self._site, self._ended = site, threading.Event()

    def mend(self):
        """For further requests. Those that hang go on hanging."""
        self.fate = _through

    @contextmanager
    def serving(self):
        with _Server(("127.0.0.1", 0), _Handler) as server:
            server.set_app(self._answer)
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.05]).start()
            try:
                yield self
            finally:
                self._ended.set()
                server.shutdown()

    def _answer(self, environ, start_response):
        path = environ["PATH_INFO"]
        fate = self.fate(environ["REQUEST_METHOD"], path)
        if path == "/error":
            self.errors.append(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])).decode())
            fate = 204
        if isinstance(fate, int):
            headers = [("Content-Type", "text/plain"), ("Location", "/a-login-of-a-proxy")]
            start_response(f"{fate} Made up", headers)
            return
        if fate not in ("cut", "hang"):
            status, headers, body = self._ask_the_site(environ)
            if fate != "cut reply":
                start_response(status, headers)
                yield body[: len(body) // 2] if fate else body
        if fate in ("hang", "hang halfway"):
            self._ended.wait(2 * PATIENCE_S)
        if fate:
            with suppress(OSError):
                environ["socket"].shutdown(socket.SHUT_RDWR)
            raise ConnectionAbortedError

    def _ask_the_site(self, environ):
        started = []
        chunks = self._site(environ, lambda *given: started.extend(given))
        body = b"".join(chunks)
        getattr(chunks, "close", list)()
        connections.close_all()
        status, headers = started
        if environ["PATH_INFO"].endswith("/storage.js") and body:  # Every page imports it.
            body = (REPORT_ERRORS + self.prelude).encode() + body
            headers = [("Content-Type", "text/javascript"), ("Cache-Control", "max-age=600")]
        return status, headers, body


def _through(method, path):
    return None


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


class _Handler(WSGIRequestHandler):
    def get_environ(self):
        return super().get_environ() | {"socket": self.connection}

    def log_message(self, *_):
        pass
