"""Which workers are alive, and how many lanes they have."""

from sqlalchemy import delete, func, select

from paprika import __version__
from paprika.db.database import Database
from paprika.db.models import Worker

SILENT_SECONDS = 10


class Workers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def report(self, worker_id: str, lanes: int) -> None:
        values = {"lanes": lanes, "version": __version__, "seen_at": self._db.clock}
        with self._db.transaction() as session:
            session.execute(self._db.upsert(Worker, {"id": worker_id}, values))

    def leave(self, worker_id: str) -> None:
        """Remove a worker, and with it any that died without saying so."""
        with self._db.transaction() as session:
            gone = (Worker.id == worker_id) | (Worker.seen_at < self._db.clock - SILENT_SECONDS)
            session.execute(delete(Worker).where(gone))

    def alive(self) -> tuple[int, int]:
        """The number of workers, and of their lanes."""
        totals = select(func.count(), func.coalesce(func.sum(Worker.lanes), 0))
        with self._db.transaction() as session:
            workers, lanes = session.execute(totals.where(Worker.seen_at >= self._db.clock - SILENT_SECONDS)).one()
        return workers, lanes
