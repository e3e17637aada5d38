"""Serve a media file with byte ranges. Safari plays no video without them."""

import re
from collections.abc import Iterator
from pathlib import Path

from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from studyplatform.stimuli.models import Media

ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.ASCII | re.IGNORECASE)
BLOCK_BYTES = 256 * 1024


def media_response(request: HttpRequest, media: Media) -> HttpResponseBase:
    """The caller has decided that the request may have this file."""
    etag = f'"{media.sha256}"'
    is_current = request.headers.get("If-Range", etag) == etag
    part = _asked_part(request.headers.get("Range", ""), media.size) if is_current else None
    if part is not None and not part:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{media.size}"})

    span = part or range(media.size)
    response = HttpResponse() if request.method == "HEAD" else _body(media, span)
    if part:
        response.status_code = 206
        response["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{media.size}"
    response["Content-Type"] = media.content_type
    response["Content-Length"] = len(span)
    response["Accept-Ranges"] = "bytes"
    response["ETag"] = etag
    response["Cache-Control"] = "private, max-age=86400"
    del response["Content-Disposition"]
    return response


def _asked_part(header: str, size: int) -> range | None:
    """Empty if it cannot be satisfied. None for a header that HTTP says may be ignored."""
    match = ONE_RANGE.fullmatch(header.strip())
    if match is None or match.groups() == ("", ""):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _body(media: Media, span: range) -> HttpResponseBase:
    if span.stop < media.size:
        return StreamingHttpResponse(_blocks(media.path, span))
    # The server sends a real file by itself, so a stalled download holds no thread.
    file = media.path.open("rb")
    file.seek(span.start)
    return FileResponse(file)


def _blocks(path: Path, span: range) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(span.start)
        for start in span[::BLOCK_BYTES]:
            yield file.read(min(BLOCK_BYTES, span.stop - start))
