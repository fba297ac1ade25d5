"""The deployment files. No container runs: their commands run as plain processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import yaml

from stoplog.host import children
from tests.commands import STOPLOG, call, eventually, stoplog
from tests.gateway.serving import private, serving
from tests.ops.chart import needs
from tests.recorded import ROOT

OPS = ROOT / "ops"


def output(*command):
    ran = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@needs("docker-compose")
def test_compose_keeps_to_loopback_and_checks_each_service():
    services = json.loads(output("docker-compose", "config", "--format", "json"))["services"]
    assert len(services) == 6
    for service in services.values():
        assert service["healthcheck"] and any(volume["type"] == "volume" for volume in service["volumes"])
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        assert all(os.path.exists(volume["source"]) for volume in service["volumes"] if volume["type"] == "bind")


@needs("promtool")
def test_promtool_accepts_the_configuration_and_its_rules():
    assert "17 rules found" in output("promtool", "check", "config", OPS / "prometheus/prometheus.yml")


def get(url, **options):
    try:
        return httpx.get(url, timeout=30, **options)
    except httpx.TransportError:
        return httpx.Response(503)


@pytest.fixture
def composed(cluster, tmp_path):
    """The file's workers and gateway, with this machine's addresses and paths. Gives their ports."""
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    ports, processes, metrics = {}, [], children.free_port()
    token = stoplog("token", "me", "--role", "runtime", "--tokens", tmp_path / "tokens.jsonl").out.strip()
    for name in ("worker-1", "worker-2", "gateway"):
        port = ports[name] = children.free_port()
        local = {"kafka:19092": cluster.connection.brokers, "0.0.0.0": "127.0.0.1", "9464": port, "8642": port}
        local |= {"/data/tokens.jsonl": tmp_path / "tokens.jsonl", "/data/index": tmp_path / "index"}
        local |= {"9464": metrics} if name == "gateway" else {}
        local |= {volume.split(":")[1]: ROOT / volume.split(":")[0] for volume in services[name]["volumes"]}
        env = {key: str(local[value]) for key, value in services[name]["environment"].items()}
        env |= {"STOPLOG_PREFIX": cluster.connection.prefix, "STOPLOG_DATA_DIR": str(tmp_path / name)}
        processes.append(children.start([*STOPLOG, *services[name]["command"]], env=os.environ | env))
    try:
        for port in ports.values():
            eventually(lambda port=port: get(f"http://127.0.0.1:{port}/readyz").status_code == 200, 120)
        yield ports | {"metrics": metrics}, token
    finally:
        for process in processes:
            children.stop(process, 0)


@needs("prometheus")
def test_every_query_names_a_metric_that_a_real_prometheus_has_scraped(composed, tmp_path):
    ports, token = composed
    event, headers = call("s", "Bash", command="rm -rf ~"), {"Authorization": f"Bearer {token}"}
    check = f"http://127.0.0.1:{ports['gateway']}/api/v2/check"
    assert "hits" in eventually(
        lambda: (d := httpx.post(check, json=event, headers=headers, timeout=60).json()).get("seq") and d
    )
    config = (OPS / "prometheus/prometheus.yml").read_text().replace("15s", "1s")
    for name in ("worker-1", "worker-2"):
        config = config.replace(f"{name}:9464", f"127.0.0.1:{ports[name]}")
    (tmp_path / "prometheus.yml").write_text(config.replace("gateway:9464", f"127.0.0.1:{ports['metrics']}"))
    shutil.copy(OPS / "prometheus/alerts.yml", tmp_path)
    panels = json.loads((OPS / "grafana/dashboards/stoplog.json").read_text())["panels"]
    rules = yaml.safe_load((OPS / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    queries = [each["expr"] for each in rules + [target for panel in panels for target in panel["targets"]]]

    address = f"127.0.0.1:{children.free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    server = children.start(["prometheus", *flags], cwd=tmp_path)
    try:

        def ask(query):
            reply = get(f"http://{address}/api/v1/query", params={"query": query.replace("$__rate_interval", "1m")})
            return reply.json()["data"]["result"] if reply.status_code == 200 else None

        eventually(lambda: len(ask("stoplog_ready == 1") or ()) == 2)
        eventually(lambda: ask('stoplog_gateway_requests_total{route="/check", status="200"} > 0'))
        for query in queries:
            names = re.findall(r"\b(?:stoplog_\w+|process_\w+|up)\b", query)
            assert names and all(map(ask, names)) and ask(query) is not None, query
    finally:
        children.stop(server, 0)


def test_a_gateway_counts_its_waits_its_timeouts_and_the_oldest_held_call(cluster):
    cluster.apply({"kind": "RequireApproval", "params": {"tools": ["deploy"]}})
    worker, port = cluster.worker("--partitions", 1), children.free_port()

    def value(name):
        text = get(f"http://127.0.0.1:{port}/metrics").text
        return float(re.search(rf"^stoplog_gateway_{name} (\S+)", text, re.M)[1])

    with serving(cluster, "--metrics-port", port, "--timeout", 3) as url, ThreadPoolExecutor(1) as pool:

        def post(route, body):
            headers = {"Authorization": f"Bearer {private('runtime')}"}
            return httpx.post(f"{url}/api/v2/{route}", json=body, headers=headers, timeout=120).json()

        assert value("oldest_held_call_seconds") == 0
        asked = eventually(lambda: (d := post("check", call("s", "deploy", "e1")))["verdict"] == "ask" and d)
        waiting = pool.submit(post, "wait", {"decision": asked, "timeout": 60})
        eventually(lambda: value("waits") == 1 and value("oldest_held_call_seconds") > 0)
        cluster.run("approvals", "approve", "s", "e1")
        assert waiting.result()["verdict"] == "allow"
        eventually(lambda: value("waits") == value("oldest_held_call_seconds") == 0 and value("index_lag_seconds") < 9)
        worker.stop(0)
        before = value("timeouts_total")
        assert post("check", call("s"))["error"]["code"] == "timeout" and value("timeouts_total") == before + 1


def test_the_list_of_acls_ends_quietly_when_its_reader_does():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "ops/acls.py", "--print", "worker=w"]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (-signal.SIGPIPE, b"")
