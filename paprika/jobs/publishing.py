"""From a finished recording to a job's result: the archive goes to the store, and then the rows point to it."""

import re
from typing import Any

from paprika.capture.names import Names
from paprika.capture.pack import pack
from paprika.capture.receipt import account, write_receipt
from paprika.capture.recording import Recording
from paprika.jobs.lifecycle import Claim, Lifecycle, Publication, archive_key, delete_archives
from paprika.storage import Store

VIDEO_TYPES = re.compile(r"^video/|mpegurl|dash\+xml")


def publish(claim: Claim, recording: Recording, store: Store, lifecycle: Lifecycle) -> str | None:
    """Returns the outcome, or None if the job is no longer this worker's."""
    resources = account(recording)
    receipt = write_receipt(recording, resources)
    failed = sum(resource.outcome not in ("stored", "skipped") for resource in resources)
    publication = Publication(receipt, _details(recording), failed)
    key = archive_key(claim.job_id, claim.attempt)
    if any(resource.archived and resource.exchange.body for resource in resources):
        with store.create(key) as file:
            publication.files = pack(file, recording, resources, receipt, Names())
            publication.archive_key, publication.archive_size = key, file.tell()
    # An earlier attempt may have died between storing its archive and publishing it.
    delete_archives(store, claim.job_id, claim.attempt - 1)
    if lifecycle.publish(claim, publication):
        return str(receipt["outcome"])
    store.delete(key)
    return None


def _details(recording: Recording) -> dict[str, Any]:
    page = recording.page
    videos = list(dict.fromkeys(each.url for each in recording.exchanges if VIDEO_TYPES.search(each.mime)))
    return {
        "visited_urls": list(dict.fromkeys(recording.visited)),
        "iframe_srcs": page.frames if page else [],
        "video_urls_seen": videos,
        "video_detection": {"video_elements": page.videos if page else 0, "video_responses": len(videos)},
    }
