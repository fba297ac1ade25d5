import shutil

import pytest

from tests.laptop.home import Home
from tests.saving.project import Agent, build


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """A home whose engine serves a whole module."""
    home = Home(tmp_path_factory.mktemp("laptop"))
    home.write_policy(include=["coding"])
    home.template = build(home.path / "template")
    yield home
    home.kill_engine()


@pytest.fixture
def agent(laptop, tmp_path):
    project = shutil.copytree(laptop.template, laptop.path / tmp_path.name / "app", symlinks=True)
    return Agent(laptop, project, tmp_path.name)
