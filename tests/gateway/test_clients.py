"""`Client` and `AsyncClient`, and so the adapters, through a gateway."""

import asyncio
import contextlib
import signal
import socketserver
import ssl
import subprocess
import threading
import time
from types import SimpleNamespace

import pytest
from aiohttp import web

from stoplog import AsyncClient, Client
from stoplog.client import gateway
from stoplog.client.adapter_options import reporter_for
from stoplog.client.gateway import Gateway
from stoplog.client.reporter import Call, Reporter
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import add_token
from stoplog.hooks.engines import WithFallback
from stoplog.host import children
from tests.commands import call
from tests.gateway.serving import serving


def test_checking_waiting_and_withdrawing(cluster, tmp_path):
    cluster.apply({"kind": "RequireApproval"})
    cluster.worker()
    token = add_token(tmp_path / "tokens", "bot", [Role.RUNTIME], {}, own_prompt=True)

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


@contextlib.contextmanager
def answering(reply, context=None):
    """A server that sends these bytes once it has a request's head, and hangs up. Gives its URL."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                connection = context.wrap_socket(self.request, server_side=True) if context else self.request
                connection.recv(1 << 16)
                connection.sendall(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http{'s' * bool(context)}://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def page(status):
    return b"HTTP/1.1 %d X\r\nContent-Length: 6\r\nConnection: close\r\n\r\n<html>" % status


def lenient_verdicts(url, event):
    """Of each client, told to allow in an outage."""
    options = {"url": url, "on_timeout": "allow"}
    hook = WithFallback(Gateway(url, None, 10), None)
    decisions = Client(**options).check(event), asyncio.run(AsyncClient(**options).check(event))
    return {decision.verdict for decision in decisions} | {hook.check(event)["verdict"]}


@pytest.mark.parametrize(
    ("status", "size"), [(413, 4_000_000), *((each, 1) for each in (200, 302, 401, 403, 413, 500))]
)
def test_a_proxys_refusal_denies_in_every_client(status, size):
    with answering(page(status)) as url:
        assert lenient_verdicts(url, call("s", text="x" * size)) == {"deny"}


@pytest.mark.parametrize(("reply", "verdict"), [(page(502), "allow"), (b"SSH-2.0\r\n\r\n", "deny")])
def test_only_a_proxy_that_misses_its_gateway_reports_an_outage(reply, verdict):
    with answering(reply) as url:
        assert lenient_verdicts(url, call("s")) == {verdict}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "both.pem"
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-", "-out", "-"]
    path.write_bytes(subprocess.run([*words.split(), *more], check=True, capture_output=True).stdout)
    return path


def test_a_certificate_that_is_not_trusted_denies(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with answering(page(502), context) as url:
        assert lenient_verdicts(url, call("s")) == {"deny"}


def test_500_calls_over_https_load_the_certificates_once_and_later_ones_share_a_connection(certificate, monkeypatch):
    context, peers, loads = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), [], []
    context.load_cert_chain(certificate)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    load = ssl.SSLContext.load_default_certs
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *given: loads.append(load(*given)))

    async def allow(request):
        peers.append(request.transport.get_extra_info("peername"))
        return web.json_response({"v": 1, "verdict": "allow"})

    async def calls():
        await (runner := web.ServerRunner(web.Server(allow))).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context, backlog=1_000).start()
        async with AsyncClient(url=f"https://127.0.0.1:{runner.addresses[0][1]}", timeout=120) as client:
            decisions = await asyncio.gather(*(client.check(call("s")) for _ in range(500)))
            decisions += [await client.check(call("s")) for _ in range(3)]
        await runner.cleanup()
        return decisions

    assert [decision.verdict for decision in asyncio.run(calls())] == ["allow"] * 503
    assert len(loads) == 1 and len(set(peers[-3:])) < 3


def test_a_call_that_its_caller_gave_up_on_is_not_decided_and_a_slow_clock_denies_nothing(cluster, monkeypatch):
    cluster.apply({"kind": "RequireApproval"})
    worker = cluster.worker()
    with serving(cluster, "--no-console") as url:
        callers = [cluster.client(timeout=1), Client(url=url, timeout=1), Gateway(url, None, 1)]
        worker.process.send_signal(signal.SIGSTOP)
        for each in callers:
            each.check(call("given-up"))
        Client(url=url, timeout=1, on_timeout="allow").check(call("given-up"))
        worker.process.send_signal(signal.SIGCONT)
        assert cluster.client().check(call("given-up", n=2)).seq == 2  # after the one that was allowed
        monkeypatch.setattr(
            gateway, "time", SimpleNamespace(time=lambda: 1e9, strftime=time.strftime, gmtime=time.gmtime)
        )
        assert (
            cluster.client().check(call("slow")).verdict
            == Gateway(url, None, 60).check(call("slow"))["verdict"]
            == "ask"
        )


def test_many_usages_count_through_a_gateway_and_through_kafka(cluster, tmp_path):
    cluster.apply({"kind": "token_budget", "params": {"max_total_tokens": 100}})
    cluster.worker()
    token = add_token(tmp_path / "tokens", "bot", [Role.RUNTIME], {"user": "ada"})
    usages = [{"call": f"m{number}", "input_tokens": 1} for number in range(100)]
    with serving(cluster, "--tokens", tmp_path / "tokens", "--no-console") as url:
        remote = Gateway(url, token, 60)
        for reporter in (Reporter(remote, {}, False, 0), reporter_for(cluster.client(), {})):
            assert reporter.usages("s", usages[1:])
            assert reporter.call(Call("s", "1", "read", {})).verdict == "allow"
            assert reporter.usages("s", usages)
            assert reporter.call(Call("s", "2", "read", {})).verdict == "deny"
        [counted] = remote.count([{"type": "usage", "session": "t", "input_tokens": 1}])
        assert counted["session"] == "bot:t"
        grant = {"type": "approval", "session": "s", "ask": "e", "approved": True}
        with pytest.raises(gateway.Refusal, match="only events of the type `usage`"):
            remote.ask("usage", gateway.body_of({"events": [grant]}), 60)
    assert not Reporter(remote, {}, False, 0).usages("s", usages)
