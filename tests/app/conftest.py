import shutil

import pytest
from fastapi.testclient import TestClient

import hatch_build
from app.server import create_app
from app.settings import Settings
from benchmarks.serving import Server
from tests.app.support import FAULTS, SUM, Postgres


@pytest.fixture(scope="package", autouse=True)
def bundle():
    hatch_build.bundle()


@pytest.fixture(scope="package")
def server(tmp_path_factory, bundle):
    """Shared, with the default limits. Its pipeline has the pass of faults.py."""
    with Server(tmp_path_factory.mktemp("server"), plugins=FAULTS, workers=3) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def compiled(server):
    return server.post("compilations", source=SUM)


@pytest.fixture(scope="package")
def postgres():
    cluster = Postgres()
    cluster.start()
    yield cluster
    cluster.stop()
    shutil.rmtree(cluster.folder)


@pytest.fixture(scope="package")
def client(tmp_path_factory, bundle):
    """The application in this process, for the page's routes."""
    database = f"sqlite:///{tmp_path_factory.mktemp('page')}/page.db"
    settings = Settings(database=database, workers=2, allowed_hosts=("testserver",))
    with TestClient(create_app(settings)) as running:
        yield running
