"""librdkafka's client properties, for Faust's consumer, which is aiokafka's."""

import os
import ssl
from typing import Any

from stoplog.kafka.connection import REQUEST_MILLISECONDS, KafkaError
from stoplog.kafka.oauth import COMMAND, EXTENSIONS

_PLAIN = {
    "client.id": "client_id",
    "client.rack": "client_rack",
    "sasl.mechanism": "sasl_mechanism",
    "sasl.mechanisms": "sasl_mechanism",
    "sasl.username": "sasl_plain_username",
    "sasl.password": "sasl_plain_password",
}
_TLS = (
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.endpoint.identification.algorithm",
    "enable.ssl.certificate.verification",
)
_OIDC_NEEDS = tuple(
    f"sasl.oauthbearer.{name}" for name in ("method", "client.id", "client.secret", "token.endpoint.url")
)
_OAUTH = (*_OIDC_NEEDS, "sasl.oauthbearer.scope", EXTENSIONS, "https.ca.location", COMMAND)
_TIMEOUTS = ("socket.timeout.ms", "socket.connection.setup.timeout.ms")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")


def consumer_options(properties: dict[str, str]) -> dict[str, Any]:
    """Raises `KafkaError` for a property that the consumer could not honour."""
    known = ("security.protocol", *_PLAIN, *_TLS, *_OAUTH, *_TIMEOUTS)
    if strangers := sorted(properties.keys() - known):
        raise KafkaError(f"A worker cannot honour the Kafka property {strangers[0]}. Use only: {', '.join(known)}.")
    protocol = properties.get("security.protocol", "PLAINTEXT").upper()
    options: dict[str, Any] = {option: properties[name] for name, option in _PLAIN.items() if name in properties}
    if protocol.startswith("SASL") and options.get("sasl_mechanism") not in _MECHANISMS:
        raise KafkaError(f"A worker needs sasl.mechanism to be one of {', '.join(_MECHANISMS)}.")
    for name in properties:
        needed = "SASL" if name.startswith("sasl.") else "SSL" if name in _TLS else ""
        if needed not in protocol:
            raise KafkaError(f"The Kafka property {name} would have no effect with security.protocol={protocol}.")
    if protocol.endswith("SSL"):
        options["ssl_context"] = _context(properties)
    _check_oauth(properties, options.get("sasl_mechanism") == "OAUTHBEARER")
    timeouts = [properties.get(name, str(REQUEST_MILLISECONDS)) for name in _TIMEOUTS]
    if not all(map(str.isdecimal, timeouts)):
        raise KafkaError(f"The Kafka properties {' and '.join(_TIMEOUTS)} take a number of milliseconds.")
    return options | {"security_protocol": protocol, "request_timeout_ms": max(map(int, timeouts))}


def _check_oauth(properties: dict[str, str], is_wanted: bool) -> None:
    given = [name for name in _OAUTH if name in properties]
    if given and not is_wanted:
        raise KafkaError(f"The Kafka property {given[0]} would have no effect without sasl.mechanism=OAUTHBEARER.")
    if COMMAND in given and (unused := [name for name in given if name not in (COMMAND, EXTENSIONS)]):
        raise KafkaError(f"The Kafka property {unused[0]} would have no effect beside {COMMAND}.")
    has_oidc = set(_OIDC_NEEDS) <= set(given) and properties[_OIDC_NEEDS[0]].lower() == "oidc"
    if is_wanted and not (has_oidc or COMMAND in given):
        oidc = f"{_OIDC_NEEDS[0]}=oidc and {', '.join(_OIDC_NEEDS[1:])}"
        raise KafkaError(f"With OAUTHBEARER a worker needs {COMMAND}, or {oidc}.")


def _context(properties: dict[str, str]) -> ssl.SSLContext:
    try:
        authority = properties.get("ssl.ca.location")
        authority = None if authority == "probe" else authority  # librdkafka's word for the system's certificates
        place = "capath" if authority and os.path.isdir(authority) else "cafile"
        context = ssl.create_default_context(cadata=properties.get("ssl.ca.pem"), **{place: authority})  # type: ignore[arg-type]
        if certificate := properties.get("ssl.certificate.location"):
            context.load_cert_chain(certificate, properties.get("ssl.key.location"), properties.get("ssl.key.password"))
    except OSError as error:
        raise KafkaError(f"The TLS files of the Kafka properties cannot be used: {error}") from None
    verified = properties.get("enable.ssl.certificate.verification", "true").lower() in ("true", "t", "1")
    context.check_hostname = verified and properties.get("ssl.endpoint.identification.algorithm") != "none"
    if not verified:
        context.verify_mode = ssl.CERT_NONE
    return context
