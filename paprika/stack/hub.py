"""Runs the hub: the Flask application under gunicorn and gevent, with the reaper beside it."""

import ipaddress
import os
import socket
import threading
import traceback
from collections.abc import Callable
from typing import Any

from paprika.errors import SetupError
from paprika.settings import Settings

APP_LOAD_ERROR = 4  # makes gunicorn give up instead of starting another worker


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback:
            raise SetupError(f"the hub has no API keys, so it listens only on loopback and not on {host}")
        return socket.create_server(address, family=family, backlog=1024)
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise SetupError(f"cannot listen on {host} port {port}: {cause}; choose another with --port") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run_hub(settings: Settings, listener: int, on_ready: Callable[[], None], on_failure: Callable[[str], None]) -> None:
    """Serve on the listening file descriptor until SIGINT or SIGTERM."""
    from gunicorn.app.base import BaseApplication

    options = {
        "bind": f"fd://{listener}",
        "worker_class": "gevent",
        "worker_connections": 10_000,
        "keepalive": 30,
        "timeout": 120,
        "graceful_timeout": 1,  # long polls and event streams never finish by themselves
        "loglevel": "critical",  # or a mistaken setting would be followed by three lines about gunicorn's workers
        "control_socket_disable": True,
    }

    class Hub(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            try:
                app = _build(settings)
            except Exception as error:
                on_failure(str(error) if isinstance(error, SetupError) else traceback.format_exc())
                os._exit(APP_LOAD_ERROR)
            on_ready()
            return app

    Hub().run()


def _build(settings: Settings) -> Any:
    # Imported only now that gevent has patched the standard library.
    from paprika.api.app import create_app
    from paprika.api.services import Services
    from paprika.fleet.workers import Workers
    from paprika.jobs.lifecycle import Lifecycle
    from paprika.jobs.live import Changes
    from paprika.jobs.reaper import reap_forever
    from paprika.jobs.results import Results
    from paprika.jobs.service import Jobs
    from paprika.registries.hub_settings import HubSettings
    from paprika.stack.backends import Backends, configure_logging
    from paprika.web.pages import pages

    configure_logging(settings.log_level)
    backends = Backends.connect(settings)
    db, store, changes = backends.db, backends.store, Changes(backends.redis)
    threading.Thread(target=changes.listen_forever, daemon=True).start()
    threading.Thread(target=reap_forever, args=(Lifecycle(db, backends.live), backends.tickets), daemon=True).start()
    jobs = Jobs(db, store, backends.live, changes, backends.tickets)
    system = {"store": store.kind, "database": db.engine.name}
    app = create_app(Services(jobs, Results(db, store), HubSettings(db), Workers(db), backends.live, system))
    app.register_blueprint(pages)
    return app
