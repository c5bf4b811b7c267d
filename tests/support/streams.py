"""Tiny video streams made by ffmpeg, a page that plays them with hls.js, and ffprobe's opinion of a file."""

import functools
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import ROOT, tool
from tests.support.site import FIRST_PARTY

FRAME_RATE = 10
KEY = b"sixteen byte key"
TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
    ".m4s": "video/mp4",
    ".mp4": "video/mp4",
}
HLS = "-f hls -hls_time 1 -hls_playlist_type vod"
# ffmpeg's arguments for each kind. The file to start from is called `master`.
KINDS = {
    "ts": f"{HLS} -hls_segment_filename %d.ts master.m3u8",
    "fmp4": f"{HLS} -hls_segment_type fmp4 -hls_segment_filename %d.m4s master.m3u8",
    "ranges": f"{HLS} -hls_flags single_file master.m3u8",
    "aes": f"{HLS} -hls_key_info_file key.info -hls_segment_filename %d.ts master.m3u8",
    "variants": f"""-map 0:v -s:v:1 32x32 -b:v:0 90k -b:v:1 20k {HLS} -master_pl_name master.m3u8
        -var_stream_map v:0,agroup:sound~v:1,agroup:sound~a:0,agroup:sound -hls_segment_filename %v-%d.ts %v.m3u8""",
    "dash": "-f dash -seg_duration 1 master.mpd",
    "dash-ranges": "-f dash -seg_duration 1 -single_file 1 master.mpd",
    "mp4": "-movflags +faststart master.mp4",
}


@functools.cache
def make_stream(kind="ts", seconds=4):
    """The files of a test picture with a tone, by name. Segments last one second."""
    inputs = f"-f lavfi -i testsrc=s=64x64:r={FRAME_RATE}:d={seconds} -f lavfi -i sine=r=22050:d={seconds}"
    coding = f"-map 0:v -map 1:a -c:v libx264 -preset ultrafast -pix_fmt yuv420p -g {FRAME_RATE} -c:a aac -b:a 24k"
    arguments = [word.replace("~", " ") for word in f"-v error {inputs} {coding} {KINDS[kind]}".split()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "key").write_bytes(KEY)
        (folder / "key.info").write_text("key\nkey\n")
        subprocess.run([tool("ffmpeg"), *arguments], cwd=folder, check=True)
        return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != "key.info"}


def serve_stream(site, kind="ts", seconds=4, folder="stream", host=FIRST_PARTY, admits=lambda request: True):
    """Returns the URL to start from. A request that `admits` turns down gets 403."""

    def answer(name, body):
        def send(request):
            if not admits(request):
                return request.send("keep out", "text/plain", 403)
            mime = TYPES.get(Path(name).suffix, "application/octet-stream")
            if "Range" in request.headers:
                return request.send_range(body, mime, len(body))
            return request.send(body, mime, headers={"Access-Control-Allow-Origin": "*"})

        return send

    files = make_stream(kind, seconds)
    urls = {name: site.route(f"{folder}/{name}", answer(name, body), host) for name, body in files.items()}
    return next(urls[name] for name in ("master.m3u8", "master.mpd", "master.mp4") if name in urls)


def player(site, url, config="{}", on_play=False):
    """Markup for an hls.js player. With `on_play` it asks for nothing until it is started."""
    library = (ROOT / ".tools/pages/hls.js/dist/hls.min.js").read_bytes()
    site.file("hls.js", library, "text/javascript")
    start = "video.addEventListener('play', start, {once: true})" if on_play else "start()"
    return f"""<script src={site.prefix}hls.js></script><video width=64 height=64></video><script>{{
      const video = document.currentScript.previousElementSibling;
      const start = () => {{ const hls = new Hls({config}); hls.loadSource('{url}'); hls.attachMedia(video); }};
      {start} }}</script>"""


def asking_for(*urls):
    return "".join(f"<script>fetch('{url}').then((reply) => reply.text())</script>" for url in urls)


def playlist(*lines, end=True):
    entries = (line if line.startswith("#") else f"#EXTINF:1,\n{line}" for line in lines)
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *entries, "#EXT-X-ENDLIST" if end else ""])


def serve_playlist(site, name, *lines):
    return site.file(name, playlist(*lines), TYPES[".m3u8"])


def serve_live(site, seconds=30):
    """A window of three segments, which moves on each second."""
    serve_stream(site, "ts", seconds)
    began = time.monotonic()

    def answer(request):
        first = int(time.monotonic() - began)
        segments = (f"stream/{number}.ts" for number in range(first, first + 3))
        request.send(playlist(f"#EXT-X-MEDIA-SEQUENCE:{first}", *segments, end=False), TYPES[".m3u8"])

    return site.route("live.m3u8", answer)


@dataclass
class Probe:
    container: str
    seconds: float
    frames: int  # that could be decoded
    width: int
    tracks: list[str]


def probe(data):
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        command = [tool("ffprobe"), "-v", "error", "-count_frames", "-show_format", "-show_streams", "-of", "json"]
        report = json.loads(subprocess.run([*command, file.name], check=True, capture_output=True).stdout)
    format, streams = report["format"], report["streams"]
    (pictures,) = (stream for stream in streams if stream["codec_type"] == "video")
    container = "mp4" if "mp4" in format["format_name"] else format["format_name"]
    tracks = [stream["codec_type"] for stream in streams]
    return Probe(container, float(format["duration"]), int(pictures["nb_read_frames"]), pictures["width"], tracks)
