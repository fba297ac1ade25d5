"""The Helm chart, held to its schema and to a real API server. `test_access.py` runs its commands."""

import ssl
import subprocess

import httpx
import pytest
import yaml

from stoplog import __version__
from stoplog.host import children
from tests.commands import eventually
from tests.ops.chart import CHART, helm, needs, rendered

EVERYTHING = {
    "policy": "rules: []\n",
    "storageClass": "fast",
    "image": {"pullSecrets": ["registry"]},
    "worker": {"env": {"STOPLOG_PARTITIONS": "6"}, "envSecret": "judge"},
    "ingress": {"host": "stoplog.example.com", "className": "nginx"},
    "archive": {"timestampUrl": "https://timestamps.example.com"},
    "monitoring": {"enabled": True},
}

pytestmark = needs("helm")


def test_it_passes_lint_and_has_this_version_and_the_alerts(tmp_path):
    for values in ({}, EVERYTHING):
        assert (ran := helm("lint --strict", values, tmp_path)).returncode == 0, ran.stdout
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__
    [rules] = (each["spec"] for each in rendered(EVERYTHING, tmp_path) if each["kind"] == "PrometheusRule")
    assert rules == yaml.safe_load((CHART.parent / "prometheus/alerts.yml").read_text())
    assert "Ingress" not in {each["kind"] for each in rendered({}, tmp_path)}


@pytest.mark.parametrize(
    "values",
    [{"worker": {"replicsa": 2}}, {"networkPolicy": {"gatewayFrom": []}}, {"ingress": {"tlsSecret": ""}}],
    ids=["a misspelling", "a list that would let everyone in", "an Ingress without TLS"],
)
def test_the_schema_refuses(tmp_path, values):
    assert "don't meet the specifications of the schema" in helm("template stoplog", values, tmp_path).stderr


@pytest.fixture
def api_server(tmp_path):
    store, peers, port = (children.free_port() for _ in range(3))
    (tmp_path / "tokens").write_text("secret,tester,1,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", tmp_path / "key", "2048"], check=True, capture_output=True)
    etcd = f"etcd --data-dir=etcd --listen-peer-urls=http://127.0.0.1:{peers} --logger=zap"
    etcd += f" --listen-client-urls=http://127.0.0.1:{store} --advertise-client-urls=http://127.0.0.1:{store}"
    server = f"kube-apiserver --etcd-servers=http://127.0.0.1:{store} --secure-port={port} --cert-dir=certificates"
    server += " --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none"
    server += " --token-auth-file=tokens --service-account-key-file=key --service-account-signing-key-file=key"
    server += " --service-account-issuer=https://127.0.0.1 --service-cluster-ip-range=10.0.0.0/24"
    processes = [children.start(each.split(), cwd=tmp_path, stderr=subprocess.DEVNULL) for each in (etcd, server)]
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    options = {"headers": {"Authorization": "Bearer secret"}, "verify": unchecked, "timeout": 60, "trust_env": False}
    try:
        with httpx.Client(base_url=f"https://127.0.0.1:{port}", **options) as api:

            def is_ready():
                assert all(each.poll() is None for each in processes)
                try:
                    return api.get("/readyz").is_success
                except httpx.TransportError:
                    return False

            eventually(is_ready, 180)
            yield api
    finally:
        for process in processes:
            children.stop(process, 0)


@needs("kube-apiserver", "etcd")
def test_a_real_api_server_takes_each_object_under_the_restricted_profile(api_server, tmp_path):
    space = {"name": "agents", "labels": {"pod-security.kubernetes.io/warn": "restricted"}}
    assert api_server.post("/api/v1/namespaces", json={"metadata": space}).status_code == 201

    def create(each):
        group = "api/v1" if each["apiVersion"] == "v1" else f"apis/{each['apiVersion']}"
        plural = {"Ingress": "ingresses", "NetworkPolicy": "networkpolicies"}.get(each["kind"], f"{each['kind']}s")
        path = f"/{group}/namespaces/agents/{plural.lower()}?dryRun=All&fieldValidation=Strict"
        reply = api_server.post(path, json=each)
        return reply.headers.get("Warning") if reply.status_code == 201 else reply.text

    objects = [*rendered(EVERYTHING, tmp_path), *rendered({"archive": {"checkpointSecret": ""}}, tmp_path)]
    objects = [each for each in objects if not each["apiVersion"].startswith("monitoring.")]
    assert list(filter(None, map(create, objects))) == []
    workers = next(each for each in objects if each["kind"] == "StatefulSet")
    del workers["spec"]["template"]["spec"]["securityContext"]
    assert "runAsNonRoot" in create(workers)
