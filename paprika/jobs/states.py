"""What a job's scripts keep between their runs."""

import json
from typing import Any

from paprika.db.database import Database
from paprika.db.models import JobState
from paprika.errors import InvalidInput, NotFound


class States:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, job_id: str, key: str) -> Any:
        with self._db.transaction() as session:
            if state := session.get(JobState, {"job_id": job_id, "key": key}):
                return json.loads(state.json)
        raise NotFound(f"job {job_id} has no state {key!r}", unset=True)

    def put(self, org: str, job_id: str, key: str, data: object) -> int:
        """Returns its size in bytes."""
        try:
            text = json.dumps(data, allow_nan=False, separators=(",", ":"))
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"data: {error}") from None
        with self._db.transaction() as session:
            session.execute(self._db.upsert(JobState, {"job_id": job_id, "key": key}, {"json": text}, org=org))
        return len(text)
