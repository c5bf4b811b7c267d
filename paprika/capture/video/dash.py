"""DASH manifests, as yt-dlp reads them, in the terms of an HLS playlist."""

from urllib.parse import urljoin
from xml.etree import ElementTree

from yt_dlp.utils import parse_duration

from paprika.capture.video.client import Client, Format, VideoError
from paprika.capture.video.hls import Playlist, Segment


def read_formats(client: Client, data: bytes, url: str) -> list[Format]:
    try:
        root = ElementTree.fromstring(data.strip())
    except ElementTree.ParseError as error:
        raise VideoError(f"the manifest is malformed: {error}") from None
    # yt-dlp fails on segments that are byte ranges of one file. Without their list, it takes that file whole.
    for parent in root.findall(".//{*}SegmentList/.."):
        for listing in parent.findall("{*}SegmentList"):
            if all("media" not in segment.attrib for segment in listing.findall("{*}SegmentURL")):
                parent.remove(listing)
    extractor = client.get_info_extractor("Generic")
    formats, _ = extractor._parse_mpd_formats_and_subtitles(root, mpd_base_url=urljoin(url, "."), mpd_url=url)
    whole = {
        "is_live": root.get("type") == "dynamic",
        "duration": parse_duration(root.get("mediaPresentationDuration")),
    }
    periods = len(root.findall("{*}Period"))
    return [format | whole | {"periods": periods} for format in formats]


def playlist_of(format: Format) -> Playlist:
    playlist, header, anew = Playlist(ended=not format.get("is_live")), None, False
    timed = any("duration" in fragment for fragment in format["fragments"])
    for fragment in format["fragments"]:
        url = fragment.get("url") or urljoin(format["fragment_base_url"], fragment["path"])
        if timed and "duration" not in fragment:  # each period opens with its header
            header, anew = Segment(url), header is not None
        else:
            seconds = fragment.get("duration") or 0.0
            playlist.segments.append(Segment(url, seconds=seconds, header=header, starts_anew=anew))
            anew = False
    if not (playlist.segments or playlist.ended):
        raise VideoError("it is live DASH without a segment timeline, which yt-dlp cannot list")
    return playlist


def lacks_periods(format: Format) -> bool:
    """yt-dlp joins only those periods that are encoded alike, and is silent about the others."""
    if format.get("periods", 1) == 1 or format["is_live"]:
        return False
    seconds = sum(fragment.get("duration") or 0 for fragment in format.get("fragments", ()))
    return not seconds or seconds < (format["duration"] or 0) - 1
