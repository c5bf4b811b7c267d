from contextlib import ExitStack

import pytest

from tests.support.fleet import Fleet


@pytest.fixture
def fleet(tmp_path, new_database, new_bucket):
    with ExitStack() as stack:
        yield Fleet(tmp_path, {"PAPRIKA_DATABASE_URL": new_database(), **new_bucket()}, stack)
