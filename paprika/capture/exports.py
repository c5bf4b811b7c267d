"""Files that a page makes itself and offers for download, as an "Export" button does. No request carries them."""

import mimetypes
from contextlib import suppress

from paprika.browser.cdp import Json, Session
from paprika.capture.formats import PageFile
from paprika.capture.names import file_name
from paprika.capture.recorder import Recorder
from paprika.capture.recording import Recording
from paprika.capture.spool import Body
from paprika.urls import is_http


class Exports:
    def __init__(self, recorder: Recorder) -> None:
        self.running: dict[str, Json] = {}
        self._context = recorder.context
        self._finished: list[Json] = []
        recorder.downloads.leaves_exports = True
        self._context.on("Browser.downloadWillBegin", self._began)
        self._context.on("Browser.downloadProgress", self._progressed)

    async def collect(self, recording: Recording) -> None:
        while self._finished:
            export = self._finished[0]
            path, body = self._context.browser.downloads / export["guid"], Body(recording.spool)
            name = "".join(file_name(export["suggestedFilename"], ""))
            with suppress(FileNotFoundError):
                await body.copy(path)
                source = export["url"].partition(",")[0][:200]  # a data: URL holds the whole file
                recording.renderings.append(
                    PageFile(name, mimetypes.guess_type(name)[0] or "application/octet-stream", body, source)
                )
            if body.size != export["totalBytes"] or export["state"] != "completed":
                recording.problems.append(f"{name}, which a page made for download, is not whole")
            self._finished.remove(export)
            path.unlink(missing_ok=True)

    def _began(self, _: Session, event: Json) -> None:
        if not is_http(event["url"]):
            self.running[event["guid"]] = event

    def _progressed(self, _: Session, event: Json) -> None:
        if event["guid"] in self.running and event["state"] != "inProgress":
            self._finished.append(self.running.pop(event["guid"]) | event)
