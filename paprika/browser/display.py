"""A screen for one browser: Xvnc, which listens on no port and lets in no other user."""

import asyncio
import secrets
import struct
import subprocess
from pathlib import Path

from paprika.errors import SetupError
from paprika.scratch import Scratch

ANY_ADDRESS = 0xFFFF  # in an X authority file


class Display:
    def __init__(self, scratch: Scratch) -> None:
        self.vnc_socket = scratch.short_path / "vnc"
        self.variables = {"XAUTHORITY": str(scratch.path / "xauthority")}
        self._scratch = scratch

    async def start(self, xvnc: str, width: int, height: int) -> None:
        fields = b"", b"", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16)
        entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
        Path(self.variables["XAUTHORITY"]).write_bytes(struct.pack(">H", ANY_ADDRESS) + entry)
        command = [
            *(xvnc, "-displayfd", "1", "-auth", self.variables["XAUTHORITY"], "-geometry", f"{width}x{height}"),
            # Only the abstract socket, which leaves no file behind when Xvnc is killed.
            *("-nolisten", "tcp", "-nolisten", "unix", "-depth", "24", "-desktop", "Paprika", "-AlwaysShared"),
            *("-rfbport", "-1", "-rfbunixpath", str(self.vnc_socket), "-SecurityTypes", "None"),
            "-AcceptSetDesktopSize=0",
        ]
        with (self._scratch.path / "stderr").open("ab") as stderr:
            process = self._scratch.spawn(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr, env={"PATH": "/usr/bin:/bin"}
            )
        assert process.stdout
        number = (await asyncio.to_thread(process.stdout.readline)).strip().decode()
        if not number:
            output = (self._scratch.path / "stderr").read_text(errors="replace").strip()
            raise SetupError(f"{xvnc} did not start: {output[-600:]}")
        self.variables["DISPLAY"] = f":{number}"
