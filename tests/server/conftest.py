import shutil

import pytest

import hatch_build
from benchmarks.serving import Server
from tests.server.support import FAULTS, SUM, Postgres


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
