import pytest

from tests.release import installing


@pytest.fixture(scope="session")
def released():
    return installing if installing.install_release() else pytest.skip(f"{installing.RELEASE} is not in this checkout")
