"""Keeps web pages that the user visits away from a hub that trusts all local callers."""

import re

from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden

LOCAL_HOST = re.compile(r"(localhost|[a-z0-9-]+\.localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
OWN_PAGES = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"


def install(app: Flask) -> None:
    app.before_request(_refuse_foreign_callers)
    app.after_request(_add_headers)


def _refuse_foreign_callers() -> None:
    # A foreign name that leads here is DNS rebinding.
    host = request.headers.get("Host", "")
    if not LOCAL_HOST.fullmatch(host):
        raise Forbidden(f"the Host {host[:100]!r} is not local; call this hub as localhost or 127.0.0.1")
    origin = request.headers.get("Origin")
    if origin is not None and origin.lower() != f"{request.scheme}://{host}".lower():
        raise Forbidden(f"requests from the Origin {origin[:100]!r} are not accepted")


def _add_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers.setdefault("Content-Security-Policy", OWN_PAGES)
    return response
