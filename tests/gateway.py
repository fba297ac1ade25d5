"""`stoplog serve` as a child process."""

import contextlib
import json
import subprocess

import httpx

from stoplog.host import children
from tests.commands import STOPLOG, eventually


@contextlib.contextmanager
def serving(cluster, *options):
    """Gives the server's URL once it is ready."""
    command = [*STOPLOG, "serve", "--port", "0", "--json", "--timeout", "60", *cluster.options, *map(str, options)]
    process = children.start(command, stdout=subprocess.PIPE)
    try:
        url = next(line["url"] for line in map(json.loads, process.stdout) if "url" in line)
        eventually(lambda: httpx.get(f"{url}/readyz", timeout=30).status_code == 200, 240)
        yield url
    finally:
        children.stop(process, 5)
