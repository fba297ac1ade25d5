import random

import pytest

from tests.commands import write_policy
from tests.stories import LEDGER_RULES, SESSION_RULES, random_events


@pytest.fixture(scope="module")
def recorded(module_cluster):
    """600 events of 8 sessions under one policy, and their `archive`."""
    cluster = module_cluster
    cluster.policy = write_policy(cluster.folder / "production.json", *SESSION_RULES, *LEDGER_RULES)
    cluster.worker("--policy", cluster.policy, "--partitions", 2)
    cluster.send([*random_events(random.Random(3), 600, sessions=8), b"{broken\xff", b" [1,\t2]"])
    cluster.archive = cluster.folder / "archive"
    cluster.run("export", cluster.archive)
    return cluster
