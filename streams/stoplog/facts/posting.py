"""One JSON request to a service that the policy names."""

import asyncio
import os
import random
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

import httpx
import msgspec

from stoplog.facts.deadline import seconds_of, within
from stoplog.host.http import Idle, client_options
from stoplog.rules.questions import RuleFailure

_options = cache(client_options)  # loading the certificates takes longer than most calls
_idle = defaultdict[str, Idle[tuple[asyncio.AbstractEventLoop, httpx.AsyncClient]]](Idle)  # by URL
_PAUSES = (0.1, 0.4, None)  # seconds after each try that meets a rate limit
_LONGEST_PAUSE = 5


def asked(
    who: str, url: str, timeout: str, waited: float, exchange: Callable[[httpx.AsyncClient], Awaitable[Any]]
) -> Any:
    """What the exchange gives, or `{"error": why}`. It blocks for at most the rest of the timeout, and never raises.

    Finding a host's address cannot be cancelled, so the exchange runs in a thread that can be left behind.
    """
    seconds = seconds_of(timeout) - waited

    def with_a_client() -> Any:
        """A connection belongs to the loop that opened it, so the two are kept together."""
        loop, client = _idle[url].take() or (asyncio.new_event_loop(), httpx.AsyncClient(**_options(url), timeout=None))
        found = loop.run_until_complete(answer(client))
        client.cookies.clear()  # no answer may depend on an earlier one
        if found is None or not _idle[url].keeps((loop, client)):
            loop.run_until_complete(client.aclose())
            loop.close()
        return found

    async def answer(client: httpx.AsyncClient) -> Any:
        try:
            async with asyncio.timeout(seconds):
                return await exchange(client)
        except RuleFailure as failure:
            return {"error": str(failure)}
        except TimeoutError:
            return None
        except Exception as error:  # its words could hold the key or the text
            return {"error": f"the call to {who} failed ({type(error).__name__})"}

    found = within(seconds, with_a_client)
    return {"error": f"{who} did not answer within {timeout}"} if found is None else found


async def post(
    client: httpx.AsyncClient, who: str, url: httpx.URL | str, request: Any, key_variable: str | None, most_bytes: int
) -> tuple[int, bytes | None]:
    """The status, and the body unless it is too long. It follows no redirect, so the key goes nowhere else."""
    headers = {"Content-Type": "application/json", "User-Agent": "stoplog", "Accept-Encoding": "identity"}
    if key_variable is not None:
        key = os.environ.get(key_variable, "").strip()
        if not key:  # the name is not shown: it may be the key itself, put there by mistake
            raise RuleFailure(f"the variable that {who}'s `api_key_env` names is not set")
        headers["Authorization"] = f"Bearer {key}"
    body = b""
    for pause in _PAUSES:
        async with client.stream("POST", url, content=msgspec.json.encode(request), headers=headers) as reply:
            if reply.status_code == 200:
                async for chunk in reply.aiter_raw():
                    if len(body := body + chunk) > most_bytes:
                        return 200, None
        wanted = float(after) if (after := reply.headers.get("Retry-After", "")).isdecimal() else 0
        if reply.status_code != 429 or pause is None or wanted > _LONGEST_PAUSE:
            break
        await asyncio.sleep(max(wanted, pause * random.uniform(1, 2)))
    return reply.status_code, body
