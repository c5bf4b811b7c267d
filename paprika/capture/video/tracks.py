"""The tracks of a video that are worth having, and the segments that each consists of."""

from typing import Any
from urllib.parse import parse_qs

from yt_dlp.utils import update_url_query

from paprika.capture.video import dash, hls
from paprika.capture.video.client import Client, Format, VideoError
from paprika.capture.video.finding import MAX_MANIFEST_BYTES, Video
from paprika.capture.video.hls import Playlist
from paprika.capture.video.sniff import DASH, HLS, manifest_kind

PROTOCOLS = {"http": None, "https": None, "m3u8": HLS, "m3u8_native": HLS, "http_dash_segments": DASH}
PROTECTED = "it is protected by DRM or sample encryption, which Paprika does not remove"


class Track:
    """One format of a video: pictures, sound or both."""

    def __init__(self, client: Client, video: Video, format: Format) -> None:
        self.format, self.kind = format, PROTOCOLS[format["protocol"]]
        self._client, self._source = client, video.source
        self.playlist = Playlist(ended=True)
        if self.kind == DASH:
            self.playlist = dash.playlist_of(format)
        elif self.kind == HLS:
            self.reload()

    def headers_for(self, url: str) -> dict[str, str]:
        given = {name: value for name, value in self.format["http_headers"].items() if name != "Sec-Fetch-Mode"}
        sent = self._source.headers_for(url)
        # A site's extractor knows best what the site wants, unless the player has shown it.
        return given | sent if self._source.headers else sent | given

    def open(self, url: str, **headers: str) -> Any:
        if signature := self.format.get("extra_param_to_segment_url"):
            url = update_url_query(url, parse_qs(signature))
        return self._client.get(url, self.headers_for(url) | headers)

    def reload(self) -> None:
        if self.kind == DASH:
            formats = dash.read_formats(self._client, *self._manifest(self.format["manifest_url"]))
            place = self.format["manifest_stream_number"]
            if not (same := [each for each in formats if each["manifest_stream_number"] == place]):
                raise VideoError("the manifest no longer lists the track")
            self.playlist = dash.playlist_of(same[0])
        elif text := self.format.get("hls_media_playlist_data"):
            self.playlist = hls.read_playlist(text, self.format["url"])
        else:
            data, url = self._manifest(self.format["url"])
            self.playlist = hls.read_playlist(data.decode(errors="replace"), url)
        if self.playlist.protected:
            raise VideoError(PROTECTED)

    def _manifest(self, url: str) -> tuple[bytes, str]:
        with self._client.get(url, self.headers_for(url)) as response:
            data = response.read(MAX_MANIFEST_BYTES)
        if manifest_kind(data) != self.kind:
            raise VideoError("the site answered with something other than the playlist")
        return data, response.url


def choose_tracks(client: Client, video: Video) -> list[Track]:
    """The best pictures, and the best sound if they may lack it."""
    playable = [each for each in video.formats if each.get("has_drm") is not True]
    usable = [each for each in playable if each["protocol"] in PROTOCOLS]
    pictures = [each for each in usable if each.get("vcodec") != "none"][-1:]
    sounds = [each for each in usable if each.get("vcodec") == "none" and each.get("acodec") != "none"][-1:]
    if not pictures and any(each.get("has_drm") is True for each in video.formats):
        raise VideoError(PROTECTED)
    if not (pictures or sounds):
        raise VideoError("it is offered neither as a file nor as HLS or DASH")
    has_sound = pictures and pictures[0].get("acodec") not in (None, "none")
    return [Track(client, video, format) for format in (pictures if has_sound else pictures + sounds)]
