import pytest
from django.test import RequestFactory

from studyplatform.stimuli.media import store_file
from studyplatform.stimuli.ranges import BLOCK_BYTES, media_response

SIZE = 2 * BLOCK_BYTES + 1000
CONTENT = bytes(i % 251 for i in range(SIZE))


def fetch(method="get", **headers):
    request = getattr(RequestFactory(), method)("/", headers=headers)
    response = media_response(request, store_file(CONTENT, "video/mp4"))
    body = response.getvalue()
    if file := getattr(response, "file_to_stream", None):
        file.close()
    return response, body


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("0-0", 0, 0),
        ("0-1", 0, 1),
        ("0-", 0, SIZE - 1),
        ("100-", 100, SIZE - 1),
        ("-10", SIZE - 10, SIZE - 1),
        (f"-{SIZE + 5}", 0, SIZE - 1),
        (f"7-{SIZE - 2}", 7, SIZE - 2),
        (f"7-{SIZE + 50}", 7, SIZE - 1),
    ],
)
def test_a_range_gets_exactly_its_bytes(asked, first, last):
    response, body = fetch(range=f"bytes={asked}")
    assert response.status_code == 206
    assert response["Content-Range"] == f"bytes {first}-{last}/{SIZE}"
    assert response["Content-Length"] == str(last - first + 1)
    assert body == CONTENT[first : last + 1]


@pytest.mark.parametrize("asked", [f"{SIZE}-", f"{SIZE + 1}-{SIZE + 2}", "-0"])
def test_a_range_beyond_the_file_is_unsatisfiable(asked):
    response, body = fetch(range=f"bytes={asked}")
    assert (response.status_code, response["Content-Range"], body) == (416, f"bytes */{SIZE}", b"")


@pytest.mark.parametrize("header", ["", "bytes=-", "bytes=5-2", "bytes=0-1,4-5", "lines=0-1"])
def test_without_a_usable_range_the_whole_file_is_sent(header):
    response, body = fetch(range=header)
    assert (response.status_code, body) == (200, CONTENT)
    assert (response["Accept-Ranges"], response["Content-Type"]) == ("bytes", "video/mp4")


def test_head_gives_the_length_and_no_body():
    response, body = fetch("head")
    assert (response.status_code, response["Content-Length"], body) == (200, str(SIZE), b"")


def test_a_range_holds_only_for_the_file_that_it_was_meant_for():
    etag = fetch("head")[0]["ETag"]
    assert fetch(range="bytes=0-1", if_range=etag)[1] == CONTENT[:2]
    assert fetch(range="bytes=0-1", if_range='"another"')[1] == CONTENT
