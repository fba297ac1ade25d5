"""The TypeScript package's own tests, run by Node against a gateway on Kafka. `clients/typescript/check` builds it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from stoplog import __version__
from stoplog.gateway.roles import Role
from stoplog.gateway.tokens import add_token
from stoplog.records.signatures import new_key_pair
from tests.gateway.serving import serving
from tests.recorded import ROOT

PACKAGE = ROOT / "clients/typescript"
PINNED_NODE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoplog/test-tools/node/bin"


def matching(pattern):
    return {"matchers": [{"tool": "*", "arg": "command", "pattern": pattern}]}


RULES = [
    {"kind": "BlockToolArgMatch", "params": matching("forbidden") | {"reason": "Try the other way."}},
    {"kind": "RequireApproval", "params": matching("risky")},
    {"name": "signed", "kind": "RequireApproval", "params": matching("grave") | {"tier": "authenticated"}},
    {"name": "stop", "kind": "BlockPII", "params": {"types": ["ssn"]}},
    {"name": "mask", "kind": "BlockPII", "params": {"types": ["email"], "on_pii": "redact"}},
    {"name": "stop-reply", "kind": "BlockResponsePII", "params": {"types": ["ssn"], "reason": "Withheld."}},
    {"name": "mask-reply", "kind": "BlockResponsePII", "params": {"types": ["email"], "on_pii": "redact"}},
    {"kind": "token_budget", "scope": "workspace", "workspace": "poor", "params": {"max_total_tokens": 1_500}},
]


@pytest.fixture(scope="module")
def node_path():
    """A PATH whose first Node runs TypeScript."""
    if not (PACKAGE / "dist/index.js").exists() or not (PACKAGE / "node_modules").exists():
        pytest.skip("The TypeScript package is not built: run clients/typescript/check")
    for path in (os.environ["PATH"], f"{PINNED_NODE}{os.pathsep}{os.environ['PATH']}"):
        node = shutil.which("node", path=path)
        if node and subprocess.run([node, "-e", "process.exit(process.features.typescript ? 0 : 1)"]).returncode == 0:
            return path
    return pytest.skip("Node 22.18 or later is not installed: run clients/typescript/check")


@pytest.fixture(scope="module")
def run(node_path, module_cluster):
    module_cluster.apply(*RULES, approvers={"pat": new_key_pair()[1]})
    module_cluster.worker("--partitions", 1)
    file = module_cluster.folder / "tokens.jsonl"
    tokens = {f"STOPLOG_TEST_{r.name}": add_token(file, r.value, [r], {}) for r in (Role.RUNTIME, Role.APPROVER)}
    tokens["STOPLOG_TEST_PLAIN"] = tokens["STOPLOG_TEST_RUNTIME"]
    tokens["STOPLOG_TEST_RUNTIME"] = add_token(file, "runtime", [Role.RUNTIME], {}, own_prompt=True)
    with serving(module_cluster, "--tokens", file) as url:
        env = os.environ | tokens | {"PATH": node_path, "STOPLOG_TEST_URL": url, "npm_config_update_notifier": "false"}

        def running(*command, cwd=PACKAGE):
            ran = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=280)
            assert ran.returncode == 0, ran.stdout + ran.stderr
            return ran.stdout

        yield running


def assert_passes(run, file, *options, cwd=PACKAGE):
    report = run("node", "--test", "--test-reporter=spec", *options, f"test/{file}.test.ts", cwd=cwd)
    print(report)
    assert "✔" in report and f"✔ test/{file}" not in report  # Node passes a file in which no test ran


@pytest.mark.parametrize("file", ["client", "ai-sdk"])
def test_in_node(run, file):
    assert_passes(run, file)


def test_it_works_when_installed_from_its_tarball(run, tmp_path):
    [packed] = json.loads(run("npm", "pack", "--json", "--pack-destination", tmp_path))
    assert packed["version"] == __version__
    app = tmp_path / "app"
    app.mkdir()
    (app / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", tmp_path / packed["filename"], cwd=app)
    assert [each.name for each in (app / "node_modules").glob("[!.]*")] == ["stoplog"]
    shutil.copytree(PACKAGE / "test", app / "test")
    assert_passes(run, "client", "--test-name-pattern=check gives", cwd=app)

    for name in ("ai", "zod", "@ai-sdk", "@types"):  # what an application brings itself
        (app / "node_modules" / name).symlink_to(PACKAGE / "node_modules" / name)
    assert_passes(run, "ai-sdk", "--test-name-pattern=a granted ask", cwd=app)
    shutil.copy(PACKAGE / "tsconfig.json", app)
    run(PACKAGE / "node_modules/.bin/tsc", "--project", "test", cwd=app)
