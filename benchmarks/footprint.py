"""Speed and memory over a whole static site, and over one very large response.

The site is the folder given as an argument, by default that of Debian's python3.11-doc package.
"""

import hashlib
import json
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil

from paprika.cli.demo import QuietHandler
from paprika.machine import default_lanes
from tests.support.processes import Part, minio_server, paprika, up
from tests.support.site import Request, Web

MEGABYTE = bytes(range(256)) * 4096


class KeepAliveHandler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True


@contextmanager
def sampling(stack: Part, part: str, children: bool = False) -> Iterator[list[int]]:
    """Megabytes, ten times a second: resident for the part itself, or private for its children."""
    process, samples, stop = stack.descendants(f"stack.part {part}")[-1], [], threading.Event()

    def sample() -> None:
        while not stop.wait(1 if children else 0.1):
            with suppress(psutil.NoSuchProcess):
                memories = [each.memory_info() for each in (process.children(True) if children else [process])]
                samples.append(sum(memory.rss - memory.shared * children for memory in memories) >> 20)

    threading.Thread(target=sample).start()
    try:
        yield samples
    finally:
        stop.set()


def whole_site(folder: Path, root: Path) -> None:
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(KeepAliveHandler, directory=str(root)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urls = [f"http://127.0.0.1:{server.server_port}/{page.relative_to(root)}" for page in sorted(root.rglob("*.html"))]
    with up(folder, lanes=default_lanes()) as stack:
        hub = stack.client()
        with sampling(stack, "worker") as python, sampling(stack, "worker", children=True) as browsers:
            arguments = "fetch", "-i", "-", "-o", folder / "site", "--json"
            summary = json.loads(paprika(*arguments, stdin="\n".join(urls), timeout=3600, PAPRIKA_HUB=hub.url).stdout)
    complete = summary["counts"]["complete"]
    print(f"{complete} of {len(urls)} pages complete, {complete / summary['seconds']:.1f} per second")
    for name, samples in (("worker", python), ("browsers", browsers)):
        fifths = [sorted(samples[n * len(samples) // 5 : (n + 1) * len(samples) // 5]) for n in range(5)]
        print(f"{name}: median MB in each fifth of the run {[each[len(each) // 2] for each in fifths]}")


def gigabyte(folder: Path, store: str, variables: dict[str, str]) -> None:
    def answer(request: Request) -> None:
        request.begin("application/octet-stream", length=1024 * len(MEGABYTE))
        for _ in range(1024):
            request.wfile.write(MEGABYTE)

    site, expected = Web().site(), hashlib.sha256()
    for _ in range(1024):
        expected.update(MEGABYTE)
    url = site.route("large", answer)
    ways = {
        "as the URL": url,
        "read by a script": site.page(
            f"<script>fetch('{url}').then((r) => r.body.pipeTo(new WritableStream))</script>"
        ),
        "as a video": site.page(f"<video src={url}></video>", "video"),
    }
    for way, page in ways.items():
        with up(folder, lanes=1, **variables) as stack:
            hub, began, received = stack.client(), time.monotonic(), hashlib.sha256()
            with sampling(stack, "worker") as worker, sampling(stack, "hub") as facade:
                capture = hub.capture(page)
                seconds = time.monotonic() - began
                with hub.stream("GET", capture.assets["large.bin"]["href"]) as response:
                    for chunk in response.iter_bytes():
                        received.update(chunk)
            assert (capture.outcome, received.digest()) == ("complete", expected.digest())
            hub.delete(f"/jobs/{capture.id}")
        print(f"1 GiB {way}, {store}: {seconds:.0f} s, worker {worker[0]} to {max(worker)} MB, hub {max(facade)} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        whole_site(Path(temporary), Path(sys.argv[1] if sys.argv[1:] else "/usr/share/doc/python3.11/html"))
        gigabyte(Path(temporary), "folder", {})
        with minio_server(Path(temporary)) as s3:
            gigabyte(Path(temporary), "MinIO", s3)
