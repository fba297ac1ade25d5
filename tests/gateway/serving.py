"""`stoplog serve` as a child process, and its routes in this one."""

import asyncio
import contextlib
import json
import subprocess
from pathlib import Path

import httpx

from stoplog.client.outgoing import serialise
from stoplog.gateway.api.every import ROUTES
from stoplog.gateway.api.table import Services
from stoplog.gateway.callers import Caller
from stoplog.gateway.tokens import private_secret
from stoplog.gateway.watching import IndexScope, Watcher
from stoplog.host import children, places
from stoplog.local.engine import Engine
from stoplog.local.local_log import LocalLog
from tests.commands import STOPLOG, eventually, write_policy

_HTTP = httpx.Client(timeout=90, headers={"Connection": "close"})


def private(holder="console"):
    """A token of the gateways that are served with no --tokens."""
    return private_secret(Path(places.gateway(f"{holder}.token")))


def card(page, text):
    return page.locator("article", has=page.locator(".opener", has_text=text))


def opened(page, text):
    """A press that comes at once after a card has moved is ignored."""
    card(page, text).locator(".opener").click()
    card(page, text).locator(".details").wait_for()
    page.wait_for_timeout(450)
    return card(page, text)


def signed_in(page):
    page.add_init_script(f"sessionStorage.getItem('token') ?? sessionStorage.setItem('token', '{private()}')")
    return page


@contextlib.contextmanager
def serving(cluster, *options, patience=240):
    """Gives the server's URL once it is ready."""
    command = [*STOPLOG, "serve", "--port", "0", "--json", "--timeout", "60", *cluster.options, *map(str, options)]
    process = children.start(command, stdout=subprocess.PIPE)
    try:
        url = next(line["url"] for line in map(json.loads, process.stdout) if "url" in line)
        eventually(lambda: _HTTP.get(f"{url}/readyz").status_code == 200, patience)
        yield url
    finally:
        children.stop(process, 5)


class Api:
    """`tokens` are by whatever name a test has for them. With none, it asks as the gateway's owner."""

    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens or {None: private()}

    def reply(self, who, path, body=None, **query):
        headers = {"Authorization": f"Bearer {self.tokens[who]}"} if who in self.tokens else {}
        content = None if body is None else body if isinstance(body, str) else json.dumps(body)
        method = "GET" if body is None else "POST"
        return _HTTP.request(method, f"{self.url}/api/v2{path}", content=content, params=query, headers=headers)

    def __call__(self, who, path, body=None, status=200, **query):
        reply = self.reply(who, path, body, **query)
        assert reply.status_code == status, reply.text
        return reply.json()


def answer(services, method, path, body=None, caller=None, **query):
    """Asks a route in this process."""
    [route] = (each for each in ROUTES if (each.method, each.path) == (method, f"/api/v2/{path}"))
    asked = route.answer(caller or Caller.unchecked("t"), json.dumps(body).encode(), query, services)
    return json.loads(asyncio.run(asked))


class InProcess:
    """The routes over a local engine."""

    def __init__(self, folder, *rules, **settings):
        self.policy, self.engine = write_policy(folder / "policy", *rules, **settings), Engine(folder, 1 << 26)
        self.log = LocalLog(self.engine, self.policy, [self.policy])
        self.services = Services(self.log, Watcher(self.log, reach=IndexScope(since=0)), set(), patience=30)
        self.log.take_saved_policy()
        self.services.watcher.start()

    def check(self, event):
        return self.engine.decide(serialise(event))

    def __call__(self, path, body=None, **query):
        return answer(self.services, "GET" if body is None else "POST", path, body, **query)

    def close(self):
        self.services.watcher.stop()
        self.engine.close()
