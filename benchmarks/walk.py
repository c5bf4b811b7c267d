"""`walk()` through the whole Python manual in one session, saving its pictures, killed halfway and resumed."""

import tempfile
import time
from pathlib import Path

from tests.support.manual import MANUAL, reachable, walk_with_a_kill
from tests.support.processes import up
from tests.support.site import Web

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, up(Path(temporary)) as stack:
        hub, began = stack.client(), time.monotonic()
        pages = len(reachable(MANUAL, "http://manual/"))
        reading, began = time.monotonic() - began, time.monotonic()  # which the walk's check spends again
        visited = walk_with_a_kill(hub, Web().site(), MANUAL)
        seconds = time.monotonic() - began - reading
        print(f"{visited} of {pages} reachable pages, none twice, in {seconds:.0f} s: {visited / seconds:.1f} a second")
