"""Which URLs a walk or a crawl follows. Free of I/O."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from paprika_client.urls import host_key, page_key

NOT_PAGES = re.compile(
    r"\.(rss|atom|xml|json|jsonl|csv|tsv|txt|ya?ml|sql|ics|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub"
    r"|zip|tar|t?gz|bz2|xz|zst|7z|rar|mp[34d]|m4[avs]|webm|mkv|mov|avi|wmv|flv|wav|og[gv]|flac|aac|m3u8|ts"
    r"|jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|heic|css|m?js|map|wasm|woff2?|[ot]tf|eot"
    r"|exe|msi|dmg|pkg|deb|rpm|apk|iso|whl|jar)$",
    re.IGNORECASE,
)
SCRIPT_ENDING = r"(\.(php|aspx?|jsp|cgi|do))?"
FOR_MACHINES = re.compile(
    rf"/(rss|feeds?|atom|sitemap|favicon|\.well-known|wp-json|graphql|api){SCRIPT_ENDING}(/|$)", re.I
)
FOR_ACCOUNTS = re.compile(
    rf"/((wp-)?(admin|login)|(log|sign)[_-]?out|signin|signup|cart|checkout|print){SCRIPT_ENDING}(/|$)", re.IGNORECASE
)
DENIED_BY_DEFAULT = {
    "it is a file, not a page": NOT_PAGES,
    "it is meant for machines": FOR_MACHINES,
    "it is for admin, login, cart or printing": FOR_ACCOUNTS,
}


class Scope:
    def __init__(
        self,
        hosts: Iterable[str] | None = None,
        allow_paths: Iterable[str] | None = None,
        deny_paths: Iterable[str] | None = None,
        deny_defaults: bool = True,
    ) -> None:
        """Without `hosts`, any will do. The paths are regular expressions, and a denial wins."""
        self._hosts = None if hosts is None else {host_key(host) for host in as_list(hosts)}
        self._allowed = _compile("allow_paths", allow_paths)
        self._denied = {
            f"it matches {each.pattern!r} in deny_paths": each for each in _compile("deny_paths", deny_paths, re.I)
        }
        self._denied |= DENIED_BY_DEFAULT if deny_defaults else {}

    def refusal(self, url: str) -> str | None:
        """Why a URL is not to be followed, or None if it is."""
        try:
            parts, host = urlsplit(url), host_key(url)
            page_key(url)
        except ValueError:
            return "it is not a valid URL"
        if parts.scheme not in ("http", "https") or parts.username:
            return "it is not a plain http(s) URL"
        if self._hosts is not None and host not in self._hosts:
            return "it is on another host"
        paths = parts.path or "/", unquote(parts.path)  # a pattern may be written either way
        for reason, pattern in self._denied.items():
            if any(map(pattern.search, paths)):
                return reason
        if self._allowed and not any(pattern.search(path) for pattern in self._allowed for path in paths):
            return "it matches nothing in allow_paths"
        return None


def as_list(texts: Iterable[str] | None) -> list[str]:
    """One text is meant as a list of one, not of its characters."""
    return [texts] if isinstance(texts, str) else list(texts or ())


def _compile(option: str, patterns: Iterable[str] | None, flags: int = 0) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern, flags) for pattern in as_list(patterns)]
    except re.error as error:
        raise ValueError(f"{option}: {error.pattern!r} is not a regular expression: {error}") from None
