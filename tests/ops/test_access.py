"""A broker that demands TLS and SASL, with the ACLs of `ops/acls.py`."""

import datetime
import ipaddress
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from confluent_kafka.admin import AclBinding, AclBindingFilter
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from stoplog.dev.broker import Broker
from stoplog.host import children
from tests.cluster import Cluster
from tests.commands import call, eventually, stoplog, write_policy
from tests.history.collecting import Collector
from tests.history.stamping import timestamp_service
from tests.ops.chart import Pods, needs, rendered
from tests.recorded import ROOT

USERS = ("root", "worker", "runtime", "admin", "auditor", "shadow", "approver", "forwarder", "restorer")


def write_certificate(folder):
    key, name = rsa.generate_private_key(65_537, 2_048), x509.Name.from_rfc4514_string("CN=broker")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "ca.pem").write_bytes(certificate)
    (folder / "server.pem").write_bytes(private + certificate)


@pytest.fixture(scope="module")
def as_user(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("secure"), f"127.0.0.1:{children.free_port()}"
    write_certificate(folder)
    passwords = " ".join(f'user_{user}="{user}-password"' for user in USERS)
    settings = {
        "listeners": f"{{listeners}},SASL_SSL://{address}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f"org.apache.kafka.common.security.plain.PlainLoginModule required {passwords};"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "server.pem"),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:root",  # the first is the broker itself, on its other listener
    }

    def cluster_of(user, password=None):
        (file := folder / f"{user}.properties").write_text(
            f"security.protocol=SASL_SSL\r\nssl.ca.location={folder}/ca.pem\r\n\r\n# Who we are\r\n"
            f"sasl.mechanism=PLAIN\r\nsasl.username={user}\r\nsasl.password = {password or user + '-password'}\r\n"
        )
        return Cluster(address, "stoplog", folder, file)

    with Broker(0, folder / "broker", settings=settings) as broker:
        grants = [f"{user}={user}" + ":mine" * (user == "runtime") for user in USERS[1:]]
        subprocess.run([sys.executable, ROOT / "ops/acls.py", *cluster_of("root").options, *grants], check=True)
        cluster_of("admin").apply({"kind": "require_approval_for_tools", "params": {"tools": ["deploy"]}})
        cluster_of("admin").run("replies", "create", "mine")
        with cluster_of("worker") as workers:
            cluster_of.worker = workers.worker("--partitions", 2)
            yield cluster_of
        broker.stop(0)


def test_each_role_can_do_its_job(as_user, tmp_path):
    with as_user("runtime") as runtime:
        client = runtime.client(reply_to="mine")
        asked = client.check(call("s", "deploy", id="e1"))
        as_user("approver").run("approvals", "approve", "s", "e1")
        assert (asked.verdict, client.wait(asked, 60).verdict) == ("ask", "allow")
        assert as_user("admin").run("halt", "--session", "s", "--reason", "drill", "--json").lines[0]["sessions"] == 1
        assert client.check(call("s")).error.code == "halted"
    exported = as_user("auditor").run("export", tmp_path / "archive", "--json").lines[0]
    assert (exported["decisions"], exported["overrides"]) == (3, 1)
    shadow = ("--policy", write_policy(tmp_path / "open"), "--name", "open", "--data-dir", tmp_path, "--once", "--json")
    assert as_user("shadow").run("shadow", *shadow).lines[-1]["loosened"] == 1


@pytest.mark.parametrize("user", ["runtime", "shadow"])
@pytest.mark.parametrize(
    "topic",
    [
        "stoplog.decisions",
        "stoplog.policies",
        "stoplog.overrides",
        "stoplog.replies.mine",
        "stoplog-sessions-changelog",
    ],
)
def test_only_their_owners_write_decisions_policies_and_state(as_user, user, topic):
    producer, errors = as_user(user).connection.producer(), []
    producer.produce(topic, b"{}", partition=0, on_delivery=lambda error, _: errors.append(error.name()))
    producer.flush(30)
    assert errors == ["TOPIC_AUTHORIZATION_FAILED"]


def test_a_runtime_cannot_read_the_decisions_of_others(as_user):
    with as_user("runtime") as runtime:
        assert "not authorised" in runtime.client(timeout=3, on_timeout="allow").check(call("s")).reason


def test_a_wrong_password_is_named(as_user):
    assert "uthentication" in as_user("auditor", "wrong").run("audit", status=3).err


@pytest.mark.parametrize(("operation", "restarts"), [("ALL", False), ("ALL", True), ("READ", True)])
def test_a_worker_that_may_not_read_the_overrides_is_unready_and_denies_until_it_may(as_user, operation, restarts):
    admin = as_user("root").connection.admin()
    ban = ("TOPIC", "stoplog.overrides", "LITERAL", "User:worker", "*", operation, "DENY")
    with as_user("runtime") as runtime:
        client = runtime.client(reply_to="mine")
        [made] = admin.create_acls([AclBinding(*ban)]).values()
        made.result()
        if restarts:
            as_user.worker.stop()
            as_user.worker.start()
        eventually(lambda: "cannot read the overrides" in as_user.worker.get("/readyz")[1], 90)
        assert client.check(call("cut-off")).error.code == "overrides_stale"
        assert client.check({"type": "usage", "session": "cut-off"}).verdict == "allow"
        assert "denies every action" in as_user.worker.log.read_text()
        [gone] = admin.delete_acls([AclBindingFilter(*ban)]).values()
        gone.result()
        eventually(lambda: client.check(call("cut-off")).verdict == "allow")
    as_user("auditor").assert_audited()


def test_a_forwarder_is_heeded_and_only_an_admin_erases_and_trims(as_user, tmp_path):
    archive, forward = tmp_path / "archive", ("forward", "--once", "--data-dir", tmp_path, "--otlp")
    as_user("forwarder").run(*forward, Collector(tmp_path).url, status=3, env={"OTEL_EXPORTER_OTLP_TIMEOUT": "1"})
    as_user("auditor").run("erase", "--session", "s", "--yes", status=2)
    assert "Erased 3 events" in as_user("admin").run("erase", "--session", "s", "--yes").out
    as_user("auditor").run("export", archive)
    assert "the forwarder `otlp`" in as_user("admin").run("trim", "--archive", archive).out
    trim = "trim", "--archive", archive, "--ignore-forwarder", "otlp", "--json"
    assert "refused to trim" in as_user("auditor").run(*trim, status=2).err
    assert as_user("admin").run(*trim).lines[-1]["deleted"] >= 3


def grant(as_user, prefix, *grants):
    options = *as_user("root").options, "--prefix", prefix
    subprocess.run([sys.executable, ROOT / "ops/acls.py", *options, *grants], check=True, stdout=subprocess.DEVNULL)


def test_a_restorer_can_restore(as_user):
    grant(as_user, "moved", "restorer=restorer")
    options = *as_user("restorer").options, "--prefix", "moved"
    assert "Start workers" in stoplog("restore", ROOT / "tests/stored/2/archive", *options).out


@needs("helm")
def test_each_command_of_the_chart_runs_as_its_kafka_user(as_user, tmp_path):
    users = {"worker": "worker", "gateway": "approver", "admin": "admin", "auditor": "auditor"}
    grant(as_user, "chart", *(f"{user}={user}" for user in users.values()))
    token = stoplog("token", "me", "--role", "runtime", "--tokens", tmp_path / "tokens").out.strip()
    key = stoplog("approvals", "keygen", tmp_path / "key").out.strip()
    with tempfile.TemporaryDirectory() as name, timestamp_service(tmp_path / "service") as timestamps:
        (folder := Path(name)).chmod(0o755)
        (folder / "ca.pem").write_text((as_user("root").folder / "ca.pem").read_text())
        secrets = {
            "stoplog-gateway": {"tokens.jsonl": (tmp_path / "tokens").read_text(), "mask-key": "k" * 64},
            "stoplog-checkpoint": {"checkpoint.key": (tmp_path / "key").read_text()},
        }
        for part, user in users.items():
            given = as_user(user).connection.properties | {"ssl.ca.location": folder / "ca.pem"}
            secrets[f"stoplog-kafka-{part}"] = {"client.properties": "".join(f"{k}={v}\n" for k, v in given.items())}
        values = {"kafka": {"brokers": as_user("root").connection.brokers, "prefix": "chart"}}
        values |= {"policy": "rules: [{kind: detect_loop}]", "archive": {"timestampUrl": timestamps}}
        pods, port = Pods(rendered(values, tmp_path), folder, secrets), children.free_port()

        def run(job):
            for command in pods.commands(job):
                ran = subprocess.run(**command, capture_output=True, text=True)
                assert ran.returncode == 0, ran.stderr
            return ran.stdout

        def check():
            assert all(each.poll() is None for each in servers)
            try:
                url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {token}"}
                is_ready = httpx.get(f"{url}/readyz", timeout=60).is_success
                return is_ready and httpx.post(f"{url}/api/v2/check", json=event, headers=headers, timeout=60).json()
            except httpx.TransportError:
                return None

        run("stoplog-policy-1")
        servers, event = [], call("s", id="e1")
        try:
            for part in ("worker", "gateway"):
                local = {"0.0.0.0": "127.0.0.1", "8642": port, "9464": children.free_port()}
                [command] = pods.commands(f"stoplog-{part}", local)
                servers.append(children.start(command.pop("args"), **command))
            eventually(lambda: (check() or {}).get("verdict") == "allow", 180)
            assert "Signed 1 changed session" in run("stoplog-archive")
            assert "1 of 1 session whole" in run("stoplog-audit")
        finally:
            for server in servers:
                children.stop(server, 0)
        trust = "--trust", key, "--timestamp-cert", tmp_path / "service/tsa.pem"
        assert "Complete" in stoplog("audit", "--archive", folder / "stoplog-archive/data/chart", *trust).out
        assert any((folder / "stoplog-gateway/data/index").iterdir())
