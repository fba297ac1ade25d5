"""`stoplog serve` as a child process."""

import contextlib
import json
import subprocess
from pathlib import Path

import httpx

from stoplog.gateway.tokens import private_secret
from stoplog.host import children, places
from tests.commands import STOPLOG, eventually

_HTTP = httpx.Client(timeout=90, headers={"Connection": "close"})


def private(holder="console"):
    """A token of the gateways that are served with no --tokens."""
    return private_secret(Path(places.gateway(f"{holder}.token")))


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
