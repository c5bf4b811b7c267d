"""Tells manifests and media apart by their first bytes, since servers label them carelessly."""

import re

HLS, DASH = "hls", "dash"
# A plain M3U list of songs starts like HLS, but has none of its tags.
HLS_START = re.compile(rb"(\xef\xbb\xbf)?\s*#EXTM3U.*#EXT-X-", re.DOTALL)
XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<[?!\w]")
XML_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([\w.-]+)", re.DOTALL)
SIGNATURES = {
    "mp4": re.compile(rb"....(ftyp(?!avi[fs]|hei[cx]|mif1)|styp|moov|moof)", re.DOTALL),
    "webm": re.compile(rb"\x1a\x45\xdf\xa3.{,40}webm", re.DOTALL),
    "mkv": re.compile(rb"\x1a\x45\xdf\xa3"),
    "ogv": re.compile(rb"OggS"),
    "ts": re.compile(rb"G.{187}G.{187}G", re.DOTALL),
    "flv": re.compile(rb"FLV\x01"),
    "avi": re.compile(rb"RIFF....AVI ", re.DOTALL),
}
SNIFF_BYTES = 4096


def may_be_manifest(head: bytes) -> bool:
    """From very few bytes, whether it is worth looking at more."""
    return b"#EXTM3U" in head[:64] or bool(XML_START.match(head))


def manifest_kind(data: bytes) -> str | None:
    head = data[:SNIFF_BYTES]
    if HLS_START.match(head):
        return HLS
    names = (match[1] for match in XML_ROOT.finditer(head) if match[1])
    return DASH if XML_START.match(head) and next(names, None) == b"MPD" else None


def container_of(head: bytes) -> str | None:
    """The usual extension for a video file that starts so."""
    return next((extension for extension, signature in SIGNATURES.items() if signature.match(head)), None)


def looks_like_text(head: bytes) -> bool:
    """As an error page does. Any media has control bytes near its start."""
    return bool(head) and not re.search(rb"[\x00-\x08]", head[:SNIFF_BYTES])
