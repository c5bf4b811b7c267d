"""The process that runs yt-dlp. It reads an `Order`, saves tracks in its working folder, and reports in JSON lines.

| Event | Says |
|---|---|
| `video` | One has been found. What follows is about it, and its tracks go to `folder` |
| `progress`, `gap` | How far it has come; something that is missing from it |
| `end` | It is over: with an `error`, at a `limit`, `held` by the capture already, or else saved |
| `done` | There are no more, perhaps because of a `limit`. A `doubt` is why a page could not be searched |
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from paprika.capture.video.client import MAX_VIDEOS, Client, confine, explain, make_client
from paprika.capture.video.finding import Finder, Video
from paprika.capture.video.order import Order, Source
from paprika.capture.video.saving import Saver
from paprika.capture.video.tracks import Track, choose_tracks

MAX_TEXT_CHARS = 8192
_speaking = threading.Lock()


def tell(event: str, **details: object) -> None:
    brief = {name: value[:MAX_TEXT_CHARS] if isinstance(value, str) else value for name, value in details.items()}
    with _speaking:
        print(json.dumps({"event": event, **brief}), flush=True)


class Run:
    def __init__(self, client: Client, order: Order) -> None:
        self._client, self._order = client, order
        self._room, self._count = order.room, 0

    def run(self) -> None:
        finder = Finder(self._client, self._order.held)
        videos = (video for source in self._order.sources for video in finder.find(source))
        live = []
        for video in islice(self._not_held(videos), MAX_VIDEOS):
            tracks = self._tracks(video)
            if all(track.playlist.ended for track in tracks):
                self._save(video, tracks)
            else:
                live.append(video)  # it would use up the time of those that have an end
        limit = "max_videos" if next(self._not_held(videos), None) else None
        for video in live:
            self._save(video, self._tracks(video))
        tell("done", limit=limit, doubt=finder.doubt)

    def _not_held(self, videos: Iterator[Video]) -> Iterator[Video]:
        for video in videos:
            if video.held:
                self._save(video, [])
            else:
                yield video

    def _tracks(self, video: Video) -> list[Track]:
        try:
            return [] if video.error else choose_tracks(self._client, video)
        except Exception as error:
            video.error = explain(error)
            return []

    def _save(self, video: Video, tracks: list[Track]) -> None:
        self._count += 1
        source, folder, limit = video.source, str(self._count), None
        plain = len(tracks) == 1 and not tracks[0].kind
        about = {"url": source.url, "label": source.label, "referer": source.referer, "title": video.title}
        tell("video", **about, folder=folder, plain=plain)
        if tracks:
            saver = Saver(
                self._client, Path(folder), min(self._order.max_bytes, self._room), self._order.live_seconds, tell
            )
            limit = saver.save(tracks)
            self._room -= saver.size
        tell("end", error=video.error, limit=limit, held=video.held)


def main() -> None:
    given = json.loads(sys.stdin.readline())
    order = Order(**given | {"sources": [Source(**source) for source in given["sources"]]})
    confine(order.proxy)
    Run(make_client(order), order).run()
    os._exit(0)  # without waiting for segments that are no longer wanted


if __name__ == "__main__":
    main()
