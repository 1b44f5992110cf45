from functools import cache

import pytest

from clawock_tests.faults.stories import Story, small_desk
from clawock_tests.harness import copy_of


@pytest.fixture(scope="session")
def start(tmp_path_factory):
    return small_desk(tmp_path_factory.mktemp("faults") / "desk")


@pytest.fixture
def desk(start, tmp_path):
    """The unbroken runs are in a plainly named folder, so each comparison with one tries this name too."""
    return copy_of(start, tmp_path / "我的 desk")


@pytest.fixture(scope="session")
def story_of(start, tmp_path_factory):
    return cache(lambda name: Story.told(name, start, tmp_path_factory.mktemp(name)))
