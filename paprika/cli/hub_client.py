"""The few REST calls that the CLI makes."""

import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import httpx

from paprika.errors import AtCapacity, InvalidInput, NotFound, PaprikaError, Unavailable

Json = dict[str, Any]
T = TypeVar("T")

OUTAGE_SECONDS = 30  # a hub that has answered before may be away this long, as in a restart
ERRORS: dict[int, type[PaprikaError]] = {400: InvalidInput, 404: NotFound, 503: AtCapacity}


class HubClient:
    def __init__(self, url: str, socket: Path | None = None) -> None:
        self.closing = threading.Event()
        self._url = url
        self._has_answered = False
        # Loading the CA bundle is slow, and plain HTTP has no use for it.
        transport = httpx.HTTPTransport(uds=str(socket) if socket else None, verify=url.startswith("https:"))
        self._http = httpx.Client(base_url=url, transport=transport, timeout=httpx.Timeout(90, connect=5))

    def health(self) -> Json:
        return self._call("GET", "/health")

    def submit(self, urls: list[str], options: Json) -> list[str]:
        """The ids of the new jobs. The key makes it safe to ask again after a lost reply."""
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        reply = self._call("POST", "/jobs/bulk", json={"urls": urls, "options": options}, headers=headers)
        if reply["rejected"]:
            raise InvalidInput(f"the hub rejected a URL: {reply['rejected'][0]['detail']}")
        return [job["job_id"] for job in reply["jobs"]]

    def wait(self, job_id: str) -> None:
        while self._call("GET", f"/jobs/{job_id}", params={"wait": 30})["status"] in ("queued", "running"):
            if self.closing.is_set():
                raise Unavailable("interrupted")

    def receipt(self, job_id: str) -> Json:
        return self._call("GET", f"/jobs/{job_id}/receipt")

    def cancel(self, job_id: str) -> None:
        self._call("POST", f"/jobs/{job_id}/cancel")

    def delete(self, job_id: str) -> None:
        self._call("DELETE", f"/jobs/{job_id}")

    def download_archive(self, job_id: str, path: Path) -> None:
        def download() -> None:
            with self._http.stream("GET", f"/jobs/{job_id}/archive.wacz") as response:
                self._check(response)
                with path.open("wb") as file:
                    for chunk in response.iter_bytes():
                        file.write(chunk)

        self._persist(download)

    def _call(self, method: str, path: str, **request: Any) -> Json:
        response = self._persist(lambda: self._check(self._http.request(method, path, **request)))
        try:
            reply: Json = response.json()
        except ValueError:
            raise Unavailable(f"{self._url} is not a Paprika hub: it did not answer {path} with JSON") from None
        return reply

    def _check(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            self._has_answered = True
            return response
        response.read()
        is_problem = response.headers.get("Content-Type") == "application/problem+json"
        if response.status_code >= 500 and not (is_problem and "at capacity" in response.text):
            raise httpx.TransportError(response.json()["detail"] if is_problem else f"HTTP {response.status_code}")
        if not is_problem:
            raise Unavailable(f"{self._url} is not a Paprika hub: it answered HTTP {response.status_code}")
        raise ERRORS.get(response.status_code, Unavailable)(response.json()["detail"])

    def _persist(self, attempt: Callable[[], T]) -> T:
        deadline = None
        while True:
            try:
                return attempt()
            except httpx.TransportError as error:
                deadline = deadline or time.monotonic() + OUTAGE_SECONDS
                if not self._has_answered or time.monotonic() > deadline or self.closing.wait(0.5):
                    raise Unavailable(f"the hub at {self._url} is not answering: {error}") from None
