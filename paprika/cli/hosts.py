"""`paprika hosts import`: from a file of cookies to the hub's registry."""

from collections import defaultdict
from typing import IO

import click

from paprika.cli.files import as_text
from paprika.cookies import Cookie, by_key, concerns
from paprika.errors import InvalidInput
from paprika.registries.cookie_files import read_cookie_file
from paprika.urls import clean_host, site_of
from paprika_client import PaprikaError
from paprika_client.sync import PaprikaClient

MAX_FILE_BYTES = 16 << 20


def import_cookies(hub: PaprikaClient, file: IO[bytes], host: str | None, note: str | None) -> None:
    host = host and clean_host(host)
    text = as_text(file.read(MAX_FILE_BYTES + 1), file.name, MAX_FILE_BYTES, "export the cookies as text, in UTF-8")
    try:
        cookies = read_cookie_file(text, host)
    except InvalidInput as error:
        raise InvalidInput(f"{file.name}: {error}") from None
    if not cookies:
        raise InvalidInput(f"{file.name} holds no cookie")
    by_host: defaultdict[str, list[Cookie]] = defaultdict(list)
    for cookie in cookies:
        if not host or concerns(cookie, host):
            by_host[host or site_of(cookie["domain"].lstrip("."))].append(cookie)
    if not by_host:
        sites = sorted({cookie["domain"].lstrip(".") for cookie in cookies})
        raise InvalidInput(f"{file.name} holds no cookie for {host}, only for {', '.join(sites[:10])}")
    for name, own in sorted(by_host.items()):
        merged = by_key([*_registered(hub, name), *own])
        record = hub.put_host(name, cookies=list(merged.values()), **({} if note is None else {"note": note}))
        click.echo(f"{record['host']}: {len(own)} cookie(s) imported, {record['cookie_count']} in all")
    if others := len(cookies) - sum(map(len, by_host.values())):
        click.echo(f"{others} cookie(s) of other hosts were left out")


def _registered(hub: PaprikaClient, host: str) -> list[Cookie]:
    try:
        return list(hub.get_host(host)["cookies"])
    except PaprikaError as error:
        if error.status_code != 404:
            raise
    return []
