"""What hosted Kafka asks for: OAuth, and topics without some settings."""

import shlex
import ssl
import sys
import time

import pytest

from stoplog.dev.broker import Broker
from stoplog.host import children
from stoplog.kafka.connection import Connection, KafkaError
from stoplog.kafka.topics import Topics
from stoplog.worker.security import consumer_options
from tests.cluster import Cluster
from tests.commands import call, eventually
from tests.provider import AUDIENCE, start_provider, token_of
from tests.proxy import Proxy

LIFETIME = 8
OAUTH = "org.apache.kafka.common.security.oauthbearer"
SASL = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """One broker with two more listeners: one that takes the provider's tokens, and one behind a proxy."""
    provider, issuer = start_provider({"brief": {"lifetime": LIFETIME}, "lasting": {}})
    secure, inner, outer = (children.free_port() for _ in range(3))
    plain, mechanism = children.free_port(), "listener.name.oauth.oauthbearer"
    names = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", "PROXIED": "PLAINTEXT", "OAUTH": "SASL_PLAINTEXT"}
    settings = {
        "listeners": f"{{listeners}},OAUTH://127.0.0.1:{secure},PROXIED://127.0.0.1:{inner}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{plain},OAUTH://127.0.0.1:{secure},PROXIED://127.0.0.1:{outer}",
        "listener.security.protocol.map": ",".join(map(":".join, names.items())),
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        f"{mechanism}.sasl.jaas.config": f"{OAUTH}.OAuthBearerLoginModule required;",
        f"{mechanism}.sasl.server.callback.handler.class": f"{OAUTH}.OAuthBearerValidatorCallbackHandler",
        "sasl.oauthbearer.jwks.endpoint.url": f"{issuer}/jwks",
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "sasl.oauthbearer.expected.issuer": issuer,
        "sasl.oauthbearer.clock.skew.seconds": "0",
        "connections.max.reauth.ms": "3600000",  # so that a connection ends with its token
    }
    broker = Broker(plain, tmp_path_factory.mktemp("hosted"), settings=settings)
    # The broker refuses a setting that it does not know, and the client does not find one that is respelt.
    proxy = Proxy(outer, inner, {b"segment.bytes": b"segment.bytez"}, {b"delete.retention.ms": b"delete.retention.mz"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={issuer}/jwks")
        broker.start()
    yield f"127.0.0.1:{secure}", issuer, proxy.address
    broker.stop(0)
    proxy.close()
    children.stop(provider, 0)


def cluster_with(hosted, folder, prefix, properties):
    (folder / "kafka.properties").write_text(
        "".join(f"{name}={value}\n" for name, value in (SASL | properties).items())
    )
    return Cluster(hosted[0], prefix, folder, folder / "kafka.properties")


def oidc(issuer, secret="secret"):
    given = {"method": "oidc", "client.id": "brief", "client.secret": secret, "token.endpoint.url": f"{issuer}/token"}
    return {f"sasl.oauthbearer.{name}": value for name, value in given.items()}


def test_a_worker_and_a_client_go_on_through_their_tokens_expiry(hosted, tmp_path):
    with cluster_with(hosted, tmp_path, "oidc", oidc(hosted[1])) as cluster:
        cluster.apply({"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 5}})
        cluster.worker("--partitions", 1)
        client, decisions, end = cluster.client(), [], time.monotonic() + 2 * LIFETIME + 1
        while time.monotonic() < end:
            decisions.append(client.check(call("s") | {"user": "u"}))
            time.sleep(0.2)
        assert [(each.verdict, each.seq) for each in decisions] == [("allow", n + 1) for n in range(len(decisions))]
        cluster.assert_audited(len(decisions))


def test_a_token_may_come_from_a_program_and_a_wrong_one_is_refused(hosted, tmp_path):
    def printing(token):
        return {"stoplog.oauth.command": shlex.join([sys.executable, "-S", "-c", f"print({token!r})"])}

    given = printing(token_of(hosted[1], "lasting")) | {"sasl.oauthbearer.extensions": "logicalCluster=one"}
    with cluster_with(hosted, tmp_path, "command", given) as cluster:
        cluster.apply()
        cluster.worker("--partitions", 1)
        assert cluster.client().check(call("s")).seq == 1
    stranger = Connection(
        hosted[0], "command", SASL | printing(token_of(hosted[1], "lasting", "https://other.example"))
    )
    with pytest.raises(KafkaError, match="uthentication"):
        stranger.metadata(stranger.admin(), patience=2)
    with pytest.raises(KafkaError, match="must print one token"):
        Connection(hosted[0], "command", SASL | printing("")).admin()


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        (SASL, "needs stoplog.oauth.command, or sasl.oauthbearer.method=oidc"),
        (SASL | oidc("x") | {"stoplog.oauth.command": "x"}, "no effect beside"),
        (SASL | oidc("x") | {"sasl.mechanism": "PLAIN"}, "no effect without"),
        ({"socket.timeout.ms": "soon"}, "milliseconds"),
    ],
)
def test_a_worker_refuses_properties_that_it_could_not_honour(properties, words):
    with pytest.raises(KafkaError, match=words):
        consumer_options(properties)


def test_probe_stands_for_the_systems_certificates():
    context = consumer_options({"security.protocol": "SSL", "ssl.ca.location": "probe"})["ssl_context"]
    assert context.check_hostname and context.cert_store_stats() == ssl.create_default_context().cert_store_stats()


def test_topics_are_created_where_the_optional_settings_are_refused(hosted, tmp_path, caplog):
    with Cluster(hosted[2], "refusing", tmp_path) as cluster:
        with caplog.at_level("INFO", "stoplog"):
            layout = Topics(cluster.connection).ensure_all()
        assert "segment.bytez" in caplog.text and "keeps events unredacted, for ever" in caplog.text
        assert layout.changelogs["sessions"].tombstones_kept == 86_400 * 10**6
        assert "the cluster's own segment.bytes.\n" in caplog.text
        cluster.apply()
        cluster.worker()
        assert cluster.client().check(call("s")).seq == 1
        assert "compacts it, within 2 days" in cluster.run("erase", "--session", "s", "--yes").err
        Topics(cluster.connection)._set(cluster.connection.changelog("sessions"), "segment.ms", str(7 * 86_400_000))
        eventually(lambda: "within 8 days" in cluster.run("erase", "--session", "s", "--yes").err)
