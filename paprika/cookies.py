"""Cookies in one form, whether a browser, an extension or a person wrote them. Free of I/O."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypedDict

from paprika.errors import InvalidInput
from paprika.urls import clean_host, is_address

MAX_COOKIES = 10_000
MAX_COOKIE_BYTES = 4096  # of name and value, as in Chromium
SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None", "unspecified": None}
LATEST_SECONDS = 253_402_300_799  # the end of the year 9999; a larger time is in milliseconds


class Cookie(TypedDict):
    name: str
    value: str
    domain: str  # with a leading dot if subdomains get it too
    path: str
    expires: float | None  # None: until the browser closes
    secure: bool
    httpOnly: bool
    sameSite: str | None


Key = tuple[str, str, str]


def key_of(cookie: Cookie) -> Key:
    return cookie["domain"], cookie["path"], cookie["name"]


def by_key(cookies: Iterable[Cookie]) -> dict[Key, Cookie]:
    return {key_of(cookie): cookie for cookie in cookies}


def concerns(cookie: Cookie, host: str) -> bool:
    """Whether a cookie is sent to a registered host, or to one of its subdomains."""
    domain = cookie["domain"]
    return f".{domain.lstrip('.')}".endswith(f".{host}") or (domain.startswith(".") and host.endswith(domain))


def read_cookies(entries: object, host: str | None = None) -> list[Cookie]:
    """A list in the form of DevTools, Playwright or a browser extension. Those without a domain are `host`'s."""
    if not isinstance(entries, list) or len(entries) > MAX_COOKIES:
        raise InvalidInput(f"cookies must be a list of at most {MAX_COOKIES}")
    return list(by_key(read_cookie(entry, host, f"cookie {n}") for n, entry in enumerate(entries, 1)).values())


def read_cookie(entry: object, host: str | None = None, where: str = "a cookie") -> Cookie:
    # No message repeats a value, which is a secret.
    try:
        if not isinstance(entry, dict):
            raise InvalidInput("it must be an object with a name and a value")
        return _cookie({re.sub("[ _-]", "", name).lower(): value for name, value in entry.items()}, host)
    except InvalidInput as error:
        raise InvalidInput(f"{where}: {error}") from None


def _cookie(fields: Mapping[str, Any], host: str | None) -> Cookie:
    name, value, path = fields.get("name"), fields.get("value"), fields.get("path") or "/"
    if not (isinstance(name, str) and isinstance(value, str) and isinstance(path, str)):
        raise InvalidInput("its name, value and path must be text")
    if re.search(r"[\x00-\x1f\x7f;\ud800-\udfff]", name + value + path) or "=" in name:
        raise InvalidInput("its name, value or path holds a character that no cookie may")
    if len((name + value).encode()) > MAX_COOKIE_BYTES:
        raise InvalidInput(f"it is longer than {MAX_COOKIE_BYTES} bytes")
    same_site = str(fields.get("samesite") or "unspecified").lower()
    if same_site not in SAME_SITE:
        raise InvalidInput("sameSite must be Strict, Lax or None")
    expiry = next((fields[each] for each in ("expires", "expirationdate", "expiry") if fields.get(each)), None)
    return Cookie(
        name=name,
        value=value,
        domain=_domain(fields, host),
        path=path,
        expires=None if _flag(fields, "session") else _time(expiry),
        secure=_flag(fields, "secure"),
        httpOnly=_flag(fields, "httponly"),
        sameSite=SAME_SITE[same_site],
    )


def _domain(fields: Mapping[str, Any], host: str | None) -> str:
    written = fields.get("domain") or fields.get("url") or (host and f".{host}")
    if not isinstance(written, str):
        raise InvalidInput("it names no domain")
    domain = clean_host(written, keep_www=True)
    shared = written.startswith(".") if fields.get("hostonly") is None else not _flag(fields, "hostonly")
    shareable = "." in domain and not is_address(domain) and not fields["name"].startswith("__Host-")
    return f".{domain}" if shared and shareable else domain


def _flag(fields: Mapping[str, Any], name: str) -> bool:
    word = str(fields.get(name) or False).lower()
    if word not in ("true", "false", "1", "0"):
        raise InvalidInput(f"{name} must be true or false")
    return word in ("true", "1")


def _time(written: object) -> float | None:
    text = str(written or 0).strip()
    try:
        if re.match(r"\d{4}-", text):
            at = datetime.fromisoformat(text)
            return (at if at.tzinfo else at.replace(tzinfo=UTC)).timestamp()
        seconds = 0 if text.lower() == "session" else float(text)
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise InvalidInput("its expiry must be a Unix time or an ISO 8601 date")
    return None if seconds <= 0 else min(seconds if seconds <= LATEST_SECONDS else seconds / 1000, LATEST_SECONDS)
