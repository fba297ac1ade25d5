"""What an earlier release left in a developer's home still works: hooks, tokens, policy, halts, asks and the log."""

from pathlib import Path

import pytest

from tests.stored.laptop import go_on, unpack


@pytest.mark.parametrize("packed", sorted(Path(__file__).parent.glob("*/laptop.tar.gz")), ids=lambda p: p.parent.name)
def test_its_sessions_go_on_under_the_stored_policy(packed, home):
    unpack(packed, home)
    go_on(home)
