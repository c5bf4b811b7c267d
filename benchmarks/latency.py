"""How long one simple page takes: on a warm hub, and from a cold start."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.processes import paprika, up
from tests.support.site import Web


def report(name: str, runs: int, once: Callable[[], bool]) -> None:
    seconds = []
    for _ in range(runs):
        time.sleep(0.3)
        began = time.monotonic()
        assert once(), f"{name}: the page was not captured completely"
        seconds.append(time.monotonic() - began)
    print(f"{name}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s of {runs}")


def main(folder: Path) -> None:
    site = Web().site()
    url = site.page(f"<h1>A simple page</h1><img src={site.image()}><a href=next>Next</a>")
    with up(folder, lanes=8) as stack:
        hub = stack.client()
        time.sleep(3)
        report("warm hub, REST", 30, lambda: hub.capture(url).job["outcome"] == "complete")
        report("warm hub, CLI", 9, lambda: not paprika("fetch", url, "-o", folder, PAPRIKA_HUB=hub.url).returncode)
    report("cold paprika fetch", 9, lambda: not paprika("fetch", url, "-o", folder).returncode)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
