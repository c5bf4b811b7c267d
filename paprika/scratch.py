"""Temporary folders and child processes that do not outlive their owner, even when it is killed."""

import fcntl
import os
import secrets
import shutil
import subprocess
import tempfile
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
command -p rm -rf "$1" || { sleep 1; command -p rm -rf "$1"; }
"""


class Scratch:
    """A private folder and the processes that work in it, both removed by a janitor process."""

    def __init__(self) -> None:
        # It takes the name that `sweep` looks for only once it is locked.
        unlocked = Path(tempfile.mkdtemp())
        self._lock = os.open(unlocked, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.path = unlocked.rename(unlocked.with_name(PREFIX + secrets.token_hex(6)))
        # The same folder by a name that fits in a socket address, however long TMPDIR is,
        # and that a child cannot create anew after the clean-up.
        self.short_path = Path(f"/proc/{os.getpid()}/fd/{self._lock}")
        self._children: list[subprocess.Popen[bytes]] = []
        self._janitor = subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "paprika-janitor", self.path],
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
                if os.fstat(folder).st_uid == os.geteuid():
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
            finally:
                os.close(folder)
