import pytest
from fastapi.testclient import TestClient

import hatch_build
from app.server import create_app
from app.settings import Settings


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    hatch_build.bundle()
    database = f"sqlite:///{tmp_path_factory.mktemp('page')}/page.db"
    settings = Settings(database=database, workers=2, allowed_hosts=("testserver",))
    with TestClient(create_app(settings)) as running:
        yield running
