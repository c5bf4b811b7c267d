"""How soon work resumes after a fault in the middle of 100 jobs, on Redis, PostgreSQL and MinIO."""

import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import redis

from tests.support.fleet import Fleet
from tests.support.hub import eventually
from tests.support.processes import create_database, minio_server, postgres_server
from tests.support.site import Web

FAULTS = ("worker killed", "browsers killed", "browsers frozen", "Redis emptied", "Redis restarted")


def measure(fleet: Fleet, fault: str) -> None:
    web, workers = Web(), [fleet.worker(lanes=4), fleet.worker(lanes=4)]
    sites = [web.site() for _ in range(100)]
    jobs = fleet.hub.submit_many([site.page("".join(site.lazy_images(8))) for site in sites])
    eventually(lambda: fleet.hub.json("/jobs", status="completed")["total"] >= 40)
    browsers, doomed = workers[0].browsers(), workers[0].descendants()
    struck = datetime.now(UTC)
    if fault == "worker killed":
        workers[0].process.kill()
    elif fault == "Redis emptied":
        redis.Redis(port=fleet.redis_port).flushall()
    elif fault == "Redis restarted":
        fleet.redis.kill()
        fleet.redis.wait()
        fleet.start_redis()
    else:
        for browser in browsers:
            browser.kill() if fault == "browsers killed" else browser.suspend()
    for site, job in zip(sites, jobs, strict=True):
        fleet.hub.finish(job).assert_complete(site)

    # The last interrupted job to start again, or the longest gap between two starts if that is worse.
    rows = [
        (at, attempt) for at, attempt in fleet.query("SELECT started_at, attempt FROM jobs ORDER BY 1") if at > struck
    ]
    starts = [struck, *(at for at, _ in rows)]
    waits = [at - struck for at, attempt in rows if attempt > 1] + [b - a for a, b in pairwise(starts)]
    time.sleep(1)
    assert fleet.objects() == sorted(key for (key,) in fleet.query("SELECT archive_key FROM segments"))
    workers[0].stop()
    workers[0].assert_left_nothing(doomed)
    repeated = sum(attempt > 1 for _, attempt in rows)
    print(
        f"{fault}: resumed in {max(waits).total_seconds():.1f} s; {repeated} run again; {len(fleet.objects())} archives"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, postgres_server() as postgres, minio_server(Path(temporary)) as s3:
        for number, fault in enumerate(FAULTS):
            own = {"PAPRIKA_DATABASE_URL": create_database(postgres), "PAPRIKA_S3_BUCKET": f"run-{number}"}
            with ExitStack() as stack:
                measure(Fleet(Path(temporary), s3 | own, stack), fault)
