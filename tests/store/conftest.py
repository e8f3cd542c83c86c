import pytest

from tests.store.toy import Toy


@pytest.fixture
def toy(tmp_path):
    folder = tmp_path / "it's a [folder]"  # a path is never read as SQL or as a pattern
    folder.mkdir()
    return Toy(folder)
