"""Joins the tracks of a video into one file with ffmpeg, which copies them as they are and opens nothing else."""

import asyncio
from itertools import groupby
from pathlib import Path

from paprika.capture.video.sniff import SNIFF_BYTES, container_of
from paprika.capture.video.workshop import Workshop
from paprika.errors import PaprikaError
from paprika.machine import find_ffmpeg

TYPES = {"mp4": "video/mp4", "webm": "video/webm", "ogv": "video/ogg", "mkv": "video/x-matroska"}
# None of these can refer to another file, as a playlist that is passed off as a segment would.
CONTAINERS = "mov,mpegts,matroska,ogg,flv,avi,aac,mp3,ac3,eac3"
OUTPUTS = {"mp4": ["-movflags", "+faststart", "-strict", "experimental"], "mkv": []}  # the second takes any codec
SECONDS, BYTES_PER_SECOND = 30, 10 << 20


class Unplayable(PaprikaError):
    pass


async def make_file(workshop: Workshop, folder: Path, plain: bool, cut_short: bool) -> Path:
    """One playable file from what is in `folder`. A `plain` file that is whole keeps its bytes."""
    tracks, containers, size = await asyncio.to_thread(_survey, folder)
    if not tracks:
        raise Unplayable("nothing of it arrived")
    if plain and containers[0] in TYPES and not cut_short:
        return tracks[0][0].rename(folder / f"video.{containers[0]}")
    command = [find_ffmpeg(), "-nostdin", "-y", "-loglevel", "error"]
    for parts in tracks:
        command += ["-protocol_whitelist", "file", *await asyncio.to_thread(_input, parts)]
    # Tracks that share a clock stay in step even if one starts late. Bare audio has none, and parts get a new one.
    if len(tracks) > 1 and all(containers) and all(len(parts) == 1 for parts in tracks):
        command += ["-copyts", "-avoid_negative_ts", "make_zero"]
    command += ["-map", "0:v:0?", *(word for n in range(len(tracks)) for word in ("-map", f"{n}:a:0?"))]
    command += ["-c", "copy", "-fflags", "+bitexact"]
    for extension, flags in OUTPUTS.items():
        file = folder / f"video.{extension}"
        if not (complaint := await _run(workshop, [*command, *flags, str(file)], SECONDS + size / BYTES_PER_SECOND)):
            return file
    raise Unplayable(f"ffmpeg could not make a video of what arrived ({complaint.replace(f'{folder}/', '')})")


def _survey(folder: Path) -> tuple[list[list[Path]], list[str | None], int]:
    """The parts of each track, its container, and the size of them all."""
    files = [file for file in sorted(folder.glob("*")) if file.stat().st_size]
    tracks = [list(parts) for _, parts in groupby(files, lambda file: file.stem)]
    containers = []
    for parts in tracks:
        with parts[0].open("rb") as file:
            containers.append(container_of(file.read(SNIFF_BYTES)))
    return tracks, containers, sum(file.stat().st_size for file in files)


def _input(parts: list[Path]) -> list[str]:
    if len(parts) == 1:
        return ["-format_whitelist", CONTAINERS, "-i", str(parts[0])]
    # Were a part itself such a list, `safe` would hold it to this folder.
    listing = parts[0].with_suffix(".list")
    listing.write_text("".join(f"file {part.name}\n" for part in parts))
    return ["-format_whitelist", f"concat,{CONTAINERS}", "-f", "concat", "-safe", "1", "-i", str(listing)]


async def _run(workshop: Workshop, command: list[str], seconds: float) -> str:
    """ffmpeg's last words, if it failed."""
    said = b""
    try:
        async with asyncio.timeout(seconds), workshop.running(command) as (process, output):
            while more := await output.read(4096):
                said = (said + more)[-300:]
            failed = await asyncio.to_thread(process.wait)
    except TimeoutError:
        raise Unplayable("ffmpeg took too long over it") from None
    return (said.decode(errors="replace").strip().rpartition("\n")[2] or "it gave no reason") if failed else ""
