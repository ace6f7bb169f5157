import pytest

from .project import copy_sources


@pytest.fixture
def project(tmp_path):
    """A copy of the working tree with nothing built, like a fresh clone."""
    return copy_sources(tmp_path / "project")
