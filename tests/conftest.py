import pytest
from hypothesis import settings

from harness import Project

# The same examples on every run, however slow the machine.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    """An empty folder in which `optest` can be run."""
    return Project(tmp_path)
