"""Submitting and managing jobs."""

from datetime import datetime
from typing import Any

from paprika.api import schemas
from paprika.api.routing import Blueprint, InvalidFields, Json
from paprika.api.services import caller_org, callers_job, services
from paprika.db.models import Job
from paprika.errors import InvalidInput
from paprika.urls import clean_url

routes = Blueprint("Jobs", __name__, description="Submit pages for capture, and follow them.")


@routes.endpoint_for("POST", "/jobs", schemas.JobInfo, body=schemas.JobRequest, headers=schemas.Idempotency)
def submit(url: str, options: Json, key: str | None = None) -> Json:
    """Submit a page"""
    return job_info(services().jobs.submit(caller_org(), [url], options, key)[0])


@routes.endpoint_for("POST", "/jobs/bulk", schemas.BulkReply, body=schemas.BulkRequest, headers=schemas.Idempotency)
def submit_many(urls: object, options: Json, key: str | None = None) -> Json:
    """Submit many pages with the same options"""
    if not isinstance(urls, list) or len(urls) > schemas.MAX_BULK_URLS:
        raise InvalidFields({"urls": f"Must be a list of at most {schemas.MAX_BULK_URLS} URLs."})
    accepted, rejected = [], []
    for index, url in enumerate(urls):
        try:
            if not isinstance(url, str):
                raise InvalidInput("a URL must be a string")
            accepted.append(clean_url(url))
        except InvalidInput as error:
            rejected.append({"index": index, "detail": str(error)})
    jobs = services().jobs.submit(caller_org(), accepted, options, key)
    return {"jobs": [job_info(job) for job in jobs], "rejected": rejected}


@routes.endpoint_for("GET", "/jobs", schemas.JobPage, query=schemas.JobSearch)
def search(offset: int, limit: int, **filters: Any) -> Json:
    """List jobs, newest first"""
    total, jobs = services().jobs.search(caller_org(), offset, limit, **filters)
    return {"total": total, "count": len(jobs), "offset": offset, "limit": limit, "jobs": list(map(job_info, jobs))}


@routes.endpoint_for("GET", "/jobs/<job_id>", schemas.JobInfo, query=schemas.Wait)
def get(job_id: str, wait: float) -> Json:
    """Get a job, or wait for its end"""
    return job_info(services().jobs.wait(caller_org(), job_id, wait))


@routes.endpoint_for("POST", "/jobs/<job_id>/retry", schemas.JobInfo)
def retry(job_id: str) -> Json:
    """Submit the same request as a new job"""
    return job_info(services().jobs.retry(caller_org(), job_id))


@routes.endpoint_for("POST", "/jobs/<job_id>/cancel", schemas.Cancellation)
def cancel(job_id: str) -> Json:
    """Cancel a job

    What a running job had received is kept, as a partial capture.
    """
    if services().jobs.cancel(caller_org(), job_id):
        return {"job_id": job_id, "cancelled": True}
    return {"job_id": job_id, "cancelled": False, "reason": f"the job is already {callers_job(job_id).status}"}


@routes.endpoint_for("DELETE", "/jobs/<job_id>", schemas.Deletion)
def delete(job_id: str) -> Json:
    """Stop a job and remove it with its files"""
    services().jobs.delete(caller_org(), job_id)
    return {"deleted": job_id}


def job_info(job: Job) -> Json:
    return {
        "job_id": job.id,
        "status": job.status,
        "url": job.url,
        "options": job.options,
        "progress": {
            "phase": job.status,
            "assets_saved": job.assets_saved,
            "assets_failed": job.assets_failed,
            "last_log": job.last_log,
        },
        "outcome": job.outcome,
        "created_at": _time(job.created_at),
        "started_at": _time(job.started_at),
        "completed_at": _time(job.completed_at),
        "error": job.error,
        "worker_id": job.worker_id,
        "lane_idx": job.lane_idx,
        "session_id": None,
        "novnc_url": None,
    }


def _time(at: datetime | None) -> str | None:
    return at.isoformat() if at else None
