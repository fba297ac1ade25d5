"""What people wait for from a gateway: python -m benchmarks clients pages"""

import asyncio
import os
import random
import ssl
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from statistics import median

import msgspec

from benchmarks.bench import SCALE, STARTER, await_decided, bench, coding_events, publish
from benchmarks.decision import report
from benchmarks.gateway import medians
from benchmarks.history import indexed, of_a_company, seconds_and_mebibytes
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


@contextmanager
def _proxies(url, folder):
    """Two addresses that pass bytes on to the gateway. The second ends TLS, as a load balancer would."""
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -out -"
    made = subprocess.run([*words.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    (both := folder / "both.pem").write_bytes(made.stdout)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(both)
    os.environ["SSL_CERT_FILE"], loop = str(both), asyncio.new_event_loop()

    async def pass_on(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def serve(reader, writer):
        theirs = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        await asyncio.gather(pass_on(reader, theirs[1]), pass_on(theirs[0], writer))

    servers = [
        loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, ssl=each)) for each in (None, context)
    ]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    ports = (each.sockets[0].getsockname()[1] for each in servers)
    yield [f"{scheme}://127.0.0.1:{port}" for scheme, port in zip(("http", "https"), ports, strict=True)]
    del os.environ["SSL_CERT_FILE"]


def clients():
    with bench() as (_, cluster), cluster("clients") as ours:
        ours.worker()
        publish(ours.connection, coding_events(20_000), 1_000)  # warms the broker
        token = private("runtime")
        for options in (["--no-console"], []):
            with serving(ours, *options) as url:
                places = (
                    {"brokers": ours.connection.brokers, "prefix": ours.connection.prefix},
                    {"url": url, "token": token},
                )
                rounds = [[asyncio.run(_rate(AsyncClient(**each, timeout=60))) for each in places] for _ in range(5)]
                rates = map(median, zip(*rounds, strict=True))
                report(f"100 callers through Kafka, against `serve {' '.join(options)}`", "/s", *rates)
        with serving(ours) as url, _proxies(url, ours.folder) as urls:
            plain, secure = (Client(url=each, token=token, timeout=60) for each in urls)
            report(
                "A Client over HTTP, against HTTPS",
                "ms",
                *medians([partial(_check, each) for each in (plain, secure)], 1_000),
            )


def _check(client):
    assert client.check(_event()).verdict == "allow"


def _long_sessions(calls):
    for name, count in (("short", 200), ("long", calls)):
        yield from (msgspec.json.encode(call(name, "Read", f"e{n}", file_path=f"{n}.py")) for n in range(count))


def pages():
    calls, others = int(20_000 * SCALE), int(110_000 * SCALE)
    with bench() as (_, cluster), cluster("pages") as ours, ThreadPoolExecutor(1) as pool:
        ours.worker()
        total = publish(ours.connection, [*_long_sessions(calls), *of_a_company(coding_events(others))])
        await_decided(ours.connection)
        replayed = seconds_and_mebibytes("replay", "--policy", STARTER, "--jobs=1", *ours.options)[0]
        with (
            indexed(ours, "index") as (api, first),
            Client(url=api.url, token=private("runtime"), timeout=60) as client,
        ):
            report(f"replay of {total:,} events, against the first indexing", "s", replayed, first)
            for words in (["log"], ["approvals", "list"], ["status"]):
                places = ["--url", api.url], ours.options
                sides = [partial(seconds_and_mebibytes, *words, *each) for each in places]
                report(
                    f"{' '.join(words)} through a gateway, against from Kafka",
                    "ms",
                    *medians(sides, 1 if "status" in words else 4),
                )

            def page(session, number):
                return lambda: api(None, "/explain", session=session, event=f"e{number}", around=5)

            [short], [quiet] = medians([page("short", 199)], 8), medians([partial(_check, client)], 600)
            busy, waits = pool.submit(medians, [page("long", calls - 1)], 1), []
            while not busy.done():
                waits += medians([partial(_check, client)], 1)
            report(f"A page after 200 calls, against the first after {calls:,}", "ms", short, *busy.result())
            report("A quiet /check, against one beside that page", "ms", quiet, median(waits))
            others = medians([page("long", random.Random(seed).randrange(calls)) for seed in range(9)], 1)
            report("That short page, against later ones of the long session", "ms", short, median(others))
            for route in ("/overview", "/spend", "/approvals"):
                report(f"A quiet /check, against {route}", "ms", quiet, *medians([partial(api, None, route)], 8))
