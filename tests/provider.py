"""A real OpenID provider on loopback."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from stoplog.host import children

AUDIENCE = "https://stoplog.example"


def start_provider(claims, *returns):
    """Each client's tokens have its claims, and its secret is `secret`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    package = cache / "stoplog/test-agents/openid-provider/node_modules/oidc-provider/lib/index.js"
    if not package.exists() or not shutil.which("node"):
        pytest.skip("the OpenID provider is not installed; run .ci/agents/openid-provider")
    command = [
        "node",
        str(Path(__file__).with_name("provider.mjs")),
        json.dumps(claims),
        str(package),
        AUDIENCE,
        *returns,
    ]
    process = children.start(command, stdout=subprocess.PIPE)
    return process, next(line.decode().strip() for line in process.stdout if line.startswith(b"http"))


def token_of(issuer, name, audience=AUDIENCE):
    form = {"grant_type": "client_credentials", "resource": audience}
    return httpx.post(f"{issuer}/token", data=form, auth=(name, "secret")).json()["access_token"]
