"""The workers, and what their lanes show."""

from flask import Response
from marshmallow import Schema, fields

from paprika.api import schemas
from paprika.api.routing import Blueprint, Json
from paprika.api.services import caller_org, services
from paprika.api.sessions import viewer_url
from paprika.fleet.workers import SILENT_SECONDS

routes = Blueprint("Workers", __name__, description="The workers and their lanes.")


class Worker(Schema):
    worker_id = fields.String()
    alive = fields.Boolean()
    address = schemas.optional_text()
    age_seconds = fields.Float(metadata={"description": "Since it was last heard of."})
    in_flight = fields.Integer()
    capacity = fields.Integer()
    version = fields.String()
    lane_novnc_urls = fields.List(schemas.optional_text(), metadata={"description": "For each lane that has a viewer."})


class WorkerList(Schema):
    count = fields.Integer()
    workers = fields.List(fields.Nested(Worker))


@routes.endpoint_for("GET", "/workers", WorkerList)
def list_workers() -> Json:
    """The workers, and how many of their lanes are in use"""
    shown = (row for row in services().sessions.all(caller_org()) if not row.headless)
    viewers = {(row.worker_id, row.lane_idx): viewer_url(f"sessions/{row.id}") for row in shown}
    busy = services().workers.busy_lanes()
    workers = [
        {
            "worker_id": worker.id,
            "alive": age <= SILENT_SECONDS,
            "address": worker.address,
            "age_seconds": round(age, 1),
            "in_flight": busy[worker.id],
            "capacity": worker.lanes,
            "version": worker.version,
            "lane_novnc_urls": [viewers.get((worker.id, lane)) for lane in range(worker.lanes)],
        }
        for worker, age in services().workers.all()
    ]
    return {"count": len(workers), "workers": workers}


@routes.endpoint_for(
    "GET",
    "/workers/<worker_id>/lanes/<int:lane_idx>/screenshot",
    "image/jpeg",
    query=schemas.picture("Preview", 320, 30),
)
def preview(worker_id: str, lane_idx: int, **picture: int) -> Response:
    """What a lane shows now, whether or not it has a display"""
    jpeg = services().sessions.preview(worker_id, lane_idx, **picture)
    return Response(jpeg, mimetype="image/jpeg", headers={"Cache-Control": "no-store"})
