"""One face of the SDK. `paprika_client.sync` is generated from `paprika_client.aio`, except for `face.py`."""

from paprika_client.aio.client import PaprikaClient, connect
from paprika_client.aio.locator import Locator
from paprika_client.aio.page import Page
from paprika_client.aio.session import Session
from paprika_client.aio.walker import Visit, Walker, walk

__all__ = ["Locator", "Page", "PaprikaClient", "Session", "Visit", "Walker", "connect", "walk"]
