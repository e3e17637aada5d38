"""The site in a process of its own, on the test database."""

import os
import subprocess
import sys
from http.client import HTTPConnection

import pytest

from tests.studyplatform.server import running_site
from tests.studyplatform.visitor import GOOD_ANSWERS, Visitor

pytestmark = pytest.mark.django_db(transaction=True)

HEAVY = {"torch", "numba", "gymnasium", "pygame", "pandas", "scipy"}
BROWSE = """
import sys
from studyplatform.wsgi import application
from django.contrib.auth import get_user_model
from django.test import Client
from studyplatform.accounts.tokens import issue_token

client = Client(headers={"host": "localhost"})
client.force_login(researcher := get_user_model().objects.get())
for url in sys.argv[1:]:
    assert client.get(url).status_code == 200, url
assert client.post("/admin/explainers/run/add/", {"agent": "highway-dqn"}).status_code == 302
assert client.post(url, {"export": ""}).status_code == 200
assert client.post(url, {"report": ""}).status_code == 302
new = {"slug": "new", "agent": "highway-dqn", "method": "acter", "about_summary": "It drives."}
assert client.post("/admin/explainers/run/new-study/", new).status_code == 302
client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_token(researcher, 'Script')}"
for route in ("schema", "agents", "studies/tiny", "studies/tiny/counts", "studies/tiny/exports"):
    assert client.get(f"/api/v1/{route}/").status_code == 200, route
run = {"method": "acter", "options": {"agent": "highway-dqn"}}
assert client.post("/api/v1/runs/", run, "application/json").status_code == 202
print(*sys.modules)
"""


@pytest.fixture
def run_url(study):
    """Of a participant on page 4, which has a clip."""
    return Visitor().start().answer(GOOD_ANSWERS[:3]).url


def test_it_loads_no_heavy_library(study, run_url, admin_user, data_folder):
    urls = [run_url, f"{run_url}4/clip.mp4", "/admin/", f"/admin/studies/study/{study.pk}/change/"]
    urls += [study.stimulus_set.get_absolute_url(), "/admin/explainers/agent/"]
    urls += [f"/admin/explainers/{page}" for page in ("run/add/?kind=safe-rl", "generator/add/")]
    urls += [f"/admin/explainers/agent/add/?kind={kind}" for kind in ("agent", "pixel-agent")]
    pages = ["overview", "words", "preview", "preregistration", "versions", "recruit", "monitor"]
    pages += ["launch", "pay", "power", "results"]
    urls += [f"/admin/studies/study/{study.pk}/{page}/" for page in pages]
    env = os.environ | {"STUDYPLATFORM_DATA": str(data_folder)}
    printed = subprocess.check_output([sys.executable, "-c", BROWSE, *urls], env=env, text=True)
    assert set(printed.split()) & {"studyplatform", *HEAVY} == {"studyplatform"}


def test_byte_ranges_hold_over_one_real_connection(run_url, client, data_folder):
    url = f"{run_url}4/clip.mp4"
    clip = client.get(url).getvalue()
    with running_site(data_folder, "--no-worker") as site:
        connection = HTTPConnection(site.removeprefix("http://"), timeout=60)
        for method, asked, status, body in [
            ("GET", "0-1", 206, clip[:2]),
            ("HEAD", "0-", 206, b""),
            ("GET", "0-0", 206, clip[:1]),
            ("GET", "100-", 206, clip[100:]),
            ("GET", f"{len(clip)}-", 416, b""),
            ("GET", "-10", 206, clip[-10:]),
            ("GET", "", 200, clip),
        ]:
            connection.request(method, url, headers={"Range": f"bytes={asked}"} if asked else {})
            response = connection.getresponse()
            assert (response.status, response.read()) == (status, body), asked
            length = len(clip) if method == "HEAD" else len(body)
            assert response.getheader("Content-Length") == str(length)
        connection.close()
