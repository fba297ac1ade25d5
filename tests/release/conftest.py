import pytest

from tests.release.installing import RELEASE, install_release


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return install_release(tmp_path_factory.mktemp("release")) or pytest.skip(f"{RELEASE} is not in this checkout")
