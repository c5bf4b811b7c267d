import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from paprika.db.database import SCHEMA_REVISION, Database
from paprika.db.models import Base
from paprika.errors import SetupError
from paprika.settings import Settings
from tests.support.processes import environment


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path, new_database):
    return f"sqlite:///{tmp_path}/new/paprika.db" if request.param == "sqlite" else new_database()


def test_racing_migrations_arrive_at_the_models(url):
    code = "from paprika.db.database import *; Database(Settings.from_env()).migrate()"
    racers = [
        subprocess.Popen([sys.executable, "-c", code], env=environment(PAPRIKA_DATABASE_URL=url)) for _ in range(4)
    ]
    assert [racer.wait() for racer in racers] == [0] * 4
    with Database(Settings(database_url=url)).engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == SCHEMA_REVISION
        assert compare_metadata(context, Base.metadata) == []


def test_a_database_from_the_future_is_left_alone(url):
    db = Database(Settings(database_url=url))
    db.migrate()
    with db.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="newer Paprika"):
        db.migrate()
