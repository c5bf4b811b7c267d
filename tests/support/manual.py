"""A walk through the Python manual that is killed halfway and started again."""

import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from tests.support.processes import ROOT, environment

MANUAL = Path("/usr/share/doc/python3/html")


class Anchors(HTMLParser):
    def handle_starttag(self, tag, attributes):
        if tag == "a":
            self.found.append(dict(attributes).get("href") or "")


def reachable(folder, base):
    """The pages that links lead to from the index, by reading the files."""
    pages = [f"{base}index.html"]
    for url in pages:
        parser = Anchors()
        parser.found = []
        parser.feed((folder / url.removeprefix(base)).read_text())
        for link in {urldefrag(urljoin(url, href)).url for href in parser.found}.difference(pages):
            if link.startswith(base) and link.endswith(".html") and (folder / link.removeprefix(base)).exists():
                pages.append(link)
    return pages


def walk_with_a_kill(hub, site, folder):
    """Checks that each reachable page is loaded and none given out twice. Returns how many there are."""
    expected = reachable(folder, site.folder(folder))
    command = [sys.executable, ROOT / "examples/walk_site.py", expected[0], "manual"]
    with tempfile.TemporaryDirectory() as output:
        how = {"cwd": output, "env": environment(PAPRIKA_HUB=hub.url, PAPRIKA_CLIENT_ACTION_LOG=0), "text": True}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **how) as first:
            lines = [first.stdout.readline() for _ in range(len(expected) // 2)]
            first.kill()
            lines += first.stdout
        hub.delete(f"/sessions/{hub.json('/jobs/manual')['session_id']}").raise_for_status()
        lines += subprocess.run(command, capture_output=True, check=True, **how).stdout.splitlines()
    visited = [line.split()[1] for line in lines]
    # The kill may fall between a page's loading and its saving, or between that and its line.
    assert len(visited) == len(set(visited)) >= len(expected) - 1
    assert sum(site.hits(url.removeprefix(site.url())) for url in expected[1:]) <= len(expected)
    assert set(expected) <= set(hub.json("/jobs/manual/visited")["visited_urls"])
    return len(visited)
