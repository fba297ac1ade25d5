"""`Client` and `AsyncClient`, and so the adapters, through a gateway."""

import asyncio

import pytest

from stoplog import AsyncClient, Client
from stoplog.adapters.options import reporter_for
from stoplog.adapters.reporter import Call
from stoplog.host import children
from stoplog.web.roles import Role
from stoplog.web.tokens import add_token
from tests.commands import call
from tests.gateway import serving


def test_checking_waiting_and_withdrawing(cluster, tmp_path):
    cluster.apply({"kind": "RequireApproval"})
    cluster.worker()
    token = add_token(tmp_path / "tokens", "bot", [Role.RUNTIME], {})

    async def granted(url):
        async with AsyncClient(url=url, token=token, timeout=60) as client:
            waiting = asyncio.create_task(client.wait(await client.check(call("a", "deploy", "e1")), 60))
            await client.check({"type": "approval", "session": "a", "ask": "e1", "approved": True})
            return await waiting

    with serving(cluster, "--tokens", tmp_path / "tokens") as url, Client(url=url, token=token, timeout=60) as client:
        assert asyncio.run(granted(url)).verdict == "allow"
        stopped = reporter_for(client, {"wait": True, "approval_timeout": 0.1}).call(Call("b", "1", "deploy", {}))
        late = {"type": "approval", "session": "b", "ask": stopped.decision["asked"]["event"], "approved": True}
        assert (stopped.verdict, client.check(late).error.code) == ("deny", "unknown_ask")
        refused = Client(url=url, token="wrong", on_timeout="allow").check(call("c"))
        assert (refused.verdict, refused.error.code) == ("deny", "unavailable")


@pytest.mark.parametrize("on_timeout", ["deny", "allow"])
def test_a_gateway_that_is_away_gives_the_verdict_of_on_timeout(on_timeout):
    options = {"url": f"http://127.0.0.1:{children.free_port()}", "on_timeout": on_timeout}
    for decision in (Client(**options).check(call("s")), asyncio.run(AsyncClient(**options).check(call("s")))):
        assert (decision.verdict, decision.error.code) == (on_timeout, "timeout")
