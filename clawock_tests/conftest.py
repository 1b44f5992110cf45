import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from clawock_tests.harness import Bench

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_ambient_workspace(monkeypatch):
    monkeypatch.delenv("CLAWOCK_WORKSPACE", raising=False)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "desk")


@pytest.fixture(scope="session")
def real_data():
    """Real prices and vendor exports, which have no licence to be kept in the repository."""
    folder = os.environ.get("CLAWOCK_TEST_DATA")
    if not folder:
        pytest.skip("CLAWOCK_TEST_DATA does not name a folder of real market data")
    return Path(folder)
