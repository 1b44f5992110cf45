import pytest

from clawock_tests.defs.desks import small_desk
from clawock_tests.harness import copy_of


@pytest.fixture(scope="session")
def never_run(tmp_path_factory):
    return small_desk(tmp_path_factory.mktemp("graph") / "desk")


@pytest.fixture(scope="session")
def already_run(never_run, tmp_path_factory):
    bench = copy_of(never_run, tmp_path_factory.mktemp("graph") / "desk")
    bench.ok("run")
    return bench


@pytest.fixture
def current(already_run, tmp_path):
    """A desk of the test's own, with nothing out of date."""
    return copy_of(already_run, tmp_path / "current")
