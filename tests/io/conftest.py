import warnings

import pytest

import reference


@pytest.fixture
def read_content(tmp_path):
    """Read text or bytes as a table. Both packages share the reader."""

    def read_content(content, *args, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # They repeat `notes`.
            return reference.read_table(path, *args, **options)

    return read_content
