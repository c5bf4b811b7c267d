"""The folder and the processes of one download, none of which outlives it."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Self

from paprika.scratch import Scratch

INHERITED = "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"  # the rest may hold credentials, or name a proxy
MAX_LINE_BYTES = 1 << 20


class Workshop:
    async def __aenter__(self) -> Self:
        self._scratch = Scratch()
        self.path = self._scratch.path
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.shield(asyncio.to_thread(self._scratch.close))

    @asynccontextmanager
    async def running(
        self, command: Sequence[str], stdin: bytes = b""
    ) -> AsyncIterator[tuple[subprocess.Popen[bytes], asyncio.StreamReader]]:
        """A process and all that it prints. It is killed when the block ends."""
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        env |= {"HOME": str(self.path), "TMPDIR": str(self.path), "YTDLP_NO_PLUGINS": "1"}
        env["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, sys.path))
        ours, theirs = socket.socketpair()
        with theirs:
            output, writer = await asyncio.open_connection(sock=ours, limit=MAX_LINE_BYTES)
            process = self._scratch.spawn(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.path, env=env)
        try:
            writer.write(stdin)
            yield process, output
        finally:
            process.kill()
            writer.close()
