"""Reads HLS playlists (RFC 8216). Free of I/O.

yt-dlp reads them too, but only inside a downloader that passes live streams to ffmpeg and does not say what it skipped.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import urljoin

ATTRIBUTE = re.compile(r'(?:^|,)\s*([A-Z0-9-]+)=(?:"([^"]*)"|([^,]*))')
BYTE_RANGE = re.compile(r"([0-9]{1,18})(?:@([0-9]{1,18}))?")


@dataclass(frozen=True)
class Key:
    url: str
    iv: bytes | None = None


@dataclass(frozen=True)
class Segment:
    url: str
    number: int = 0
    seconds: float = 0.0
    span: tuple[int, int] | None = None  # first byte and length, if it is part of a file
    key: Key | None = None
    header: "Segment | None" = None  # what a decoder must read before it
    starts_anew: bool = False  # its timestamps do not follow on from the last


@dataclass
class Playlist:
    segments: list[Segment] = field(default_factory=list)
    ended: bool = False
    protected: bool = False  # by anything but AES-128 with a key that anyone may fetch


def is_master(text: str) -> bool:
    return "#EXT-X-STREAM-INF" in text


def renditions(text: str, base: str) -> list[str]:
    """The playlists that a master playlist names: variants, sound, subtitles and thumbnails."""
    lines = (line.strip() for line in text.lstrip("\ufeff").splitlines())
    named = (_attributes(line.partition(":")[2]).get("URI") if line.startswith("#") else line for line in lines)
    return [urljoin(base, reference) for reference in named if reference]


def read_playlist(text: str, base: str) -> Playlist:
    """A media playlist. Raises ValueError if it is malformed."""
    playlist = Playlist()
    number, seconds, next_byte, starts_anew = 0, 0.0, 0, False
    span = key = header = None
    for line in map(str.strip, text.lstrip("\ufeff").splitlines()):
        tag, _, value = line.partition(":")
        if line and not line.startswith("#"):
            playlist.segments.append(Segment(urljoin(base, line), number, seconds, span, key, header, starts_anew))
            number, seconds, next_byte, span, starts_anew = number + 1, 0.0, sum(span or ()), None, False
        elif tag == "#EXTINF":
            length = re.match(r"\s*([0-9]{1,9}(\.[0-9]*)?)", value)
            seconds = float(length[1]) if length else 0.0
        elif tag == "#EXT-X-MEDIA-SEQUENCE":
            number = _number(value, 10) % (1 << 64)
        elif tag == "#EXT-X-BYTERANGE":
            span = _span(value, next_byte)
        elif tag == "#EXT-X-DISCONTINUITY":
            starts_anew = True
        elif tag == "#EXT-X-MAP":
            given = _attributes(value)
            part = _span(given["BYTERANGE"], 0) if "BYTERANGE" in given else None
            header = Segment(urljoin(base, given.get("URI", "")), span=part, key=key)
        elif tag == "#EXT-X-KEY":
            given = _attributes(value)
            in_the_open = given.get("METHOD") == "AES-128" and given.get("KEYFORMAT", "identity") == "identity"
            key = Key(urljoin(base, given.get("URI", "")), _iv(given.get("IV"))) if in_the_open else None
            playlist.protected |= not in_the_open and given.get("METHOD") != "NONE"
        elif line in ("#EXT-X-ENDLIST", "#EXT-X-PLAYLIST-TYPE:VOD"):
            playlist.ended = True
    return playlist


def _attributes(text: str) -> dict[str, str]:
    return {name: quoted or bare.strip() for name, quoted, bare in ATTRIBUTE.findall(text)}


def _span(text: str, next_byte: int) -> tuple[int, int]:
    if not (match := BYTE_RANGE.fullmatch(text.strip())):
        raise ValueError(f"the playlist has {text[:40]!r} in place of a byte range")
    return int(match[2] or next_byte), int(match[1])


def _number(text: str, base: int) -> int:
    try:
        return int(text, base)
    except ValueError:
        raise ValueError(f"the playlist has {text[:40]!r} in place of a number") from None


def _iv(text: str | None) -> bytes | None:
    return (_number(text, 16) % (1 << 128)).to_bytes(16) if text else None
