"""What people wait for from a gateway: python -m benchmarks clients pages"""

import asyncio
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import msgspec

from benchmarks.bench import STARTER, await_decided, bench, coding_events, publish
from benchmarks.decision import report
from benchmarks.gateway import medians
from benchmarks.history import indexed, of_a_company, seconds_and_mebibytes
from benchmarks.waiting import SCALE
from stoplog import AsyncClient, Client
from tests.commands import call
from tests.gateway.serving import private, serving


def _event():
    return call(uuid.uuid4().hex[:2], "Bash", command=f"ls {uuid.uuid4()}")


async def _rate(client):
    async def caller(calls):
        for _ in range(calls):
            assert (await client.check(_event())).verdict == "allow"

    async with client:
        await asyncio.gather(*(caller(2) for _ in range(100)))
        began = time.perf_counter()
        await asyncio.gather(*(caller(20) for _ in range(100)))
    return 2_000 / (time.perf_counter() - began)


def clients():
    with bench() as (_, cluster), cluster("clients") as ours:
        ours.worker()
        with serving(ours) as url:
            direct = AsyncClient(ours.connection.brokers, prefix=ours.connection.prefix, timeout=60)
            rates = (asyncio.run(_rate(each)) for each in (direct, AsyncClient(url=url, timeout=60)))
            report("100 callers through Kafka, against a gateway", "/s", *rates)


def _long_sessions(calls):
    for name, count in (("short", 200), ("long", calls)):
        yield from (msgspec.json.encode(call(name, "Read", f"e{n}", file_path=f"{n}.py")) for n in range(count))


def pages():
    calls, others = int(20_000 * SCALE), int(110_000 * SCALE)
    with bench() as (_, cluster), cluster("pages") as ours, ThreadPoolExecutor(1) as pool:
        ours.worker()
        total = publish(ours.connection, [*of_a_company(coding_events(others)), *_long_sessions(calls)])
        await_decided(ours.connection)
        replayed = seconds_and_mebibytes("replay", "--policy", STARTER, *ours.options)[0]
        with (
            indexed(ours, "index") as (api, first),
            Client(url=api.url, token=private("runtime"), timeout=60) as client,
        ):
            report(f"replay of {total:,} events, against the first indexing", "s", replayed, first)
            places = ["--url", api.url], ours.options
            report(
                "log through a gateway, against from Kafka", "s", *(seconds_and_mebibytes("log", *p)[0] for p in places)
            )

            def page(session, last):
                return lambda: api(None, "/explain", session=session, event=f"e{last - 1}", around=5)

            short, long = page("short", 200), page("long", calls)
            report(f"A decision's page after 200 calls, against {calls:,}", "ms", *medians([short, long], 4))
            [quiet], busy, waits = medians([lambda: client.check(_event())], 200), pool.submit(long), []
            while not busy.done():
                waits += medians([lambda: client.check(_event())], 1)
            report("A quiet /check, against one beside that page", "ms", quiet, median(waits))
