"""The one way in which the site calls another server about recruiting.

With `STUDYPLATFORM_STAND_IN`, calls for Prolific and SONA go to that address, and no call can
leave this computer.
"""

import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from studyplatform.refusal import Refusal

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
TIMEOUT_S = 15


class NotDone(Refusal):
    """The call certainly had no effect. `is_passing` if the same call may succeed later."""

    def __init__(self, message: str, *, is_passing: bool = False, status: int = 0) -> None:
        super().__init__(message)
        self.is_passing, self.status = is_passing, status


class NoAnswer(Refusal):
    """The call may or may not have had its effect."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    content: bytes

    def json(self) -> Any:
        """The body's value, or None if it is not JSON."""
        try:
            return json.loads(self.content)
        except ValueError:
            return None


def service_address(url: str) -> str:
    """The address at which to call a recruiter: its own, unless there is a stand-in."""
    if not settings.STAND_IN:
        return url
    stand_in = urlsplit(settings.STAND_IN)
    return urlsplit(url)._replace(scheme=stand_in.scheme, netloc=stand_in.netloc).geturl()


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in LOCAL_HOSTS


def call(name: str, method: str, url: str, **options: Any) -> Reply:
    """Send one request to the server called `name`. No redirect is followed.

    An error never quotes the request, since its address or its headers may hold a token.
    """
    import httpx  # Here, because it would slow the start of every command.

    if settings.STAND_IN and not is_local(url):
        raise NotDone(f"{name} was not called, because STUDYPLATFORM_STAND_IN is set.")
    options |= {"timeout": TIMEOUT_S, "verify": _certificates(), "trust_env": not is_local(url)}
    try:
        response = httpx.request(method, url, **options)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
        cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else "no connection"
        raise NotDone(f"{name} cannot be reached: {cause}.", is_passing=True) from None
    except httpx.InvalidURL:
        raise NotDone(f"{name} has an address that is not valid.") from None
    except httpx.HTTPError as error:
        raise NoAnswer(f"{name} did not answer ({type(error).__name__}).") from None
    return Reply(response.status_code, response.headers, response.content)


@cache
def _certificates() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
