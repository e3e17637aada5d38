"""Read the operator's environment variables, and refuse one that could not work.

No message repeats a value that may hold a password.
"""

import os
import re
from dataclasses import dataclass, field
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

MIN_SECRET_KEY_LENGTH = 50
SQLITE_OPTIONS = {
    # A deferred transaction that starts to write fails at once if another is writing.
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; "
    "PRAGMA cache_size=-500",  # In kB, for each thread. Any other thread's write empties it.
}
POSTGRESQL_OPTIONS = {
    "application_name": "studyplatform",
    "connect_timeout": 10,
    # A server that vanishes without closing its connections is noticed in a minute, not in hours.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}


@dataclass(frozen=True)
class Bucket:
    endpoint: str
    name: str
    prefix: str
    region: str
    key_id: str
    secret: str = field(repr=False)


def database(data_folder: Path) -> dict[str, Any]:
    chosen = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_folder / "db.sqlite3"}
    options: dict[str, Any] = dict(SQLITE_OPTIONS)
    if url := os.environ.get("DATABASE_URL"):
        chosen = _postgresql(url)
        options = POSTGRESQL_OPTIONS | chosen.get("OPTIONS", {})  # type: ignore[operator]
    # Each thread keeps one connection, and tests it before a request uses it.
    return chosen | {"OPTIONS": options, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def secret_key(variable: str = "STUDYPLATFORM_SECRET_KEY") -> str:
    """Empty if the data folder's own is to be used."""
    key = os.environ.get(variable, "")
    if key and len(key) < MIN_SECRET_KEY_LENGTH:
        raise ImproperlyConfigured(
            f"{variable} has {len(key)} characters. "
            f"Give at least {MIN_SECRET_KEY_LENGTH} random ones."
        )
    return key


def public_url() -> str:
    url = os.environ.get("STUDYPLATFORM_URL", "").rstrip("/")
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", url):
        raise ImproperlyConfigured(
            f"STUDYPLATFORM_URL is {url!r}. "
            "Give a scheme and a host with no path, such as https://study.example.org."
        )
    return url


def stand_in() -> str:
    """The address of a fake Prolific and SONA. It gets the tokens, so it must be on this host."""
    url = os.environ.get("STUDYPLATFORM_STAND_IN", "").rstrip("/")
    if url and not re.fullmatch(r"http://(127\.0\.0\.1|localhost|\[::1\]):\d+", url):
        raise ImproperlyConfigured(
            "STUDYPLATFORM_STAND_IN must be on this computer, such as http://127.0.0.1:9000."
        )
    return url


def proxies(is_https: bool) -> list[IPv4Network | IPv6Network]:
    """The site speaks no TLS itself, so an HTTPS address means a proxy, by default on this host."""
    text = os.environ.get("STUDYPLATFORM_PROXIES", "127.0.0.1, ::1" if is_https else "")
    try:
        return [ip_network(name) for name in text.replace(",", " ").split()]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"STUDYPLATFORM_PROXIES: {error}. Give addresses or networks, such as 10.0.0.0/24."
        ) from error


def job_niceness() -> int:
    text = os.environ.get("STUDYPLATFORM_JOB_NICENESS") or "19"
    if not re.fullmatch(r"1?[0-9]", text):
        raise ImproperlyConfigured(f"STUDYPLATFORM_JOB_NICENESS is {text!r}. Give 0 to 19.")
    return int(text)


def starts_per_address() -> int:
    text = os.environ.get("STUDYPLATFORM_STARTS_PER_ADDRESS") or "300"
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise ImproperlyConfigured(f"STUDYPLATFORM_STARTS_PER_ADDRESS is {text!r}. Give a count.")
    return int(text)


def nginx_media() -> str:
    location = os.environ.get("STUDYPLATFORM_NGINX_MEDIA", "")
    if location and not re.fullmatch(r"(/[\w-]+)+/", location):
        raise ImproperlyConfigured(
            f"STUDYPLATFORM_NGINX_MEDIA is {location!r}. "
            "Give nginx's internal location, such as /internal/media/."
        )
    return location


def bucket() -> Bucket | None:
    url = os.environ.get("STUDYPLATFORM_S3_URL", "").rstrip("/")
    if not url:
        return None
    parts = re.fullmatch(r"(https?://[^/@?#\s]+)/([\w.-]+)((?:/[\w.-]+)*)", url)
    if parts is None:
        raise ImproperlyConfigured(
            "STUDYPLATFORM_S3_URL must be a server and a bucket, "
            "such as https://s3.example.org/bucket or https://s3.example.org/bucket/folder."
        )
    key_id, secret = (os.environ.get(f"STUDYPLATFORM_S3_{name}") for name in ("KEY_ID", "SECRET"))
    if not (key_id and secret):
        raise ImproperlyConfigured(
            "STUDYPLATFORM_S3_URL needs STUDYPLATFORM_S3_KEY_ID and STUDYPLATFORM_S3_SECRET too."
        )
    _require("boto3", "s3", "STUDYPLATFORM_S3_URL")
    region = os.environ.get("STUDYPLATFORM_S3_REGION") or "us-east-1"
    return Bucket(parts[1], parts[2], f"{parts[3]}/".lstrip("/"), region, key_id, secret)


def _postgresql(url: str) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url))
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql" or not parsed.get("NAME"):
        raise ImproperlyConfigured(
            "DATABASE_URL must be like postgres://user:password@host:5432/name, with any / @ # or "
            "? in the password percent-encoded. For SQLite, leave it unset."
        )
    _require("psycopg", "postgres", "DATABASE_URL")
    return parsed


def _require(module: str, extra: str, variable: str) -> None:
    if find_spec(module) is None:
        raise ImproperlyConfigured(
            f"{variable} is set, but {module} is not installed. "
            f'In the platform\'s source folder, run: pip install ".[{extra}]"'
        )
