"""Sends captured bytes, which are hostile, so that a browser can show them but not run them."""

import itertools
import re
from urllib.parse import quote

from flask import Response, request
from werkzeug.exceptions import RequestedRangeNotSatisfiable

from paprika.jobs.results import Download

# No script, no form, no origin of its own, and no request to the site that it came from.
INERT = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; font-src data:"
SHOWN = re.compile(r"(image|video|audio)/[\w.+-]+|text/(html|plain|css)|application/json")
MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


def send(download: Download, content_type: str | None = None) -> Response:
    mime = download.mime if MEDIA_TYPE.fullmatch(download.mime) else "application/octet-stream"
    response = Response(content_type=content_type or mime, direct_passthrough=True)
    response.set_etag(download.tag)
    disposition = "inline" if SHOWN.fullmatch(mime) else "attachment"
    response.headers["Content-Disposition"] = f"{disposition}; filename*=UTF-8''{quote(download.name)}"
    response.headers.update(
        {"Content-Security-Policy": INERT, "Accept-Ranges": "bytes", "Referrer-Policy": "no-referrer"}
    )
    if request.if_none_match.contains(download.tag):
        response.status_code = 304
        return response
    start, stop = 0, download.size
    if wanted := _wanted_range(download):
        start, stop = wanted
        response.status_code = 206
        response.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{download.size}"
    if request.method != "HEAD":
        chunks = download.read(start, stop)
        # Reading the first chunk now lets a failing store be reported with a status, rather than a cut body.
        response.response = itertools.chain([next(chunks, b"")], chunks)
    response.content_length = stop - start
    return response


def _wanted_range(download: Download) -> tuple[int, int] | None:
    wanted, stale = request.range, "If-Range" in request.headers and request.if_range.etag != download.tag
    if not wanted or wanted.units != "bytes" or len(wanted.ranges) != 1 or stale:
        return None
    start, stop = wanted.ranges[0]
    if start >= download.size or not download.size:
        raise RequestedRangeNotSatisfiable(download.size)
    return (
        (max(download.size + start, 0), download.size)
        if start < 0
        else (start, min(stop or download.size, download.size))
    )
