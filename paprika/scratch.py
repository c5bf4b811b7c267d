"""Temporary folders and child processes that do not outlive their owner, even when it is killed."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PREFIX = "paprika-scratch-"

# Reads the current process groups line by line. End of input means that the owner has closed or died.
JANITOR = """
trap '' HUP INT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -KILL "-$group"; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }
"""


class Scratch:
    """A private folder and the processes that work in it, both removed by a janitor process."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        # The same folder by a name that fits in a socket address, however long TMPDIR is.
        self.short_path = Path(f"/proc/{os.getpid()}/fd/{self._lock}")
        self._children: list[subprocess.Popen[bytes]] = []
        self._janitor = subprocess.Popen(
            ["sh", "-c", JANITOR, "paprika-janitor", self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def spawn(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Start a process in a group of its own, out of reach of the terminal's Ctrl-C."""
        child = subprocess.Popen(command, start_new_session=True, **options)
        self._children = [*(other for other in self._children if other.poll() is None), child]
        assert self._janitor.stdin
        self._janitor.stdin.write(" ".join(str(each.pid) for each in self._children).encode() + b"\n")
        return child

    def close(self) -> None:
        self._janitor.communicate()
        for child in self._children:
            child.kill()
            child.wait()
        shutil.rmtree(self.path, ignore_errors=True)  # in case the janitor itself was killed
        os.close(self._lock)


def sweep() -> None:
    """Remove the folders of owners that died together with their janitors."""
    for path in Path(tempfile.gettempdir()).glob(PREFIX + "*"):
        with suppress(OSError):  # in use, someone else's, or just removed
            folder = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                status = os.fstat(folder)
                # A new folder is not locked in its first moment.
                if status.st_uid == os.geteuid() and status.st_mtime < time.time() - 2:
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
            finally:
                os.close(folder)
