"""The Celery application."""

import ssl
from typing import Any

from celery import Celery


def create_celery(redis_url: str) -> Any:
    app = Celery("paprika", config_source="celery_config", fixups=[])
    # Not through `broker_url`, which a stray CELERY_BROKER_URL would overrule.
    app.conf.broker_read_url = app.conf.broker_write_url = redis_url.replace("unix://", "redis+socket://", 1)
    if redis_url.startswith("rediss://") and "ssl_cert_reqs" not in redis_url:
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # kombu would accept any certificate
    return app
