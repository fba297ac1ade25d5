"""Countersignatures of an RFC 3161 timestamp service."""

from pathlib import Path

import httpx
from cryptography import x509
from rfc3161_client import TimestampRequestBuilder, VerificationError, VerifierBuilder, decode_timestamp_response

from stoplog.client.api import Unavailable
from stoplog.host.files import InputError, opened, whole
from stoplog.host.http import client_options, is_web_address
from stoplog.records.clock import instant

_PATIENCE = 30.0
_GRANTED = 0


def timestamp_for(content: bytes, url: str) -> bytes:
    """The service sees only a hash of the content."""
    if not is_web_address(url):
        raise InputError("--timestamp-url must be the address of a timestamp service, and start with http or https.")
    request = TimestampRequestBuilder().data(content).build()
    try:
        with httpx.Client(timeout=_PATIENCE, **client_options(url)) as http:
            reply = http.post(url, content=request.as_bytes(), headers={"Content-Type": "application/timestamp-query"})
        if not reply.is_success:
            raise _failed(f"answered with HTTP status {reply.status_code}")
        response = decode_timestamp_response(reply.content)
        if response.status != _GRANTED:
            raise _failed(f"refused, with the status {response.status}")
        given = response.tst_info
        if (given.nonce, given.message_imprint.message) != (request.nonce, request.message_imprint.message):
            raise _failed("answered another request")
    except httpx.HTTPError as error:
        raise _failed(f"cannot be reached ({type(error).__name__})") from None
    except ValueError:
        raise _failed("sent something that is no timestamp") from None
    return reply.content


def _failed(how: str) -> Unavailable:
    return Unavailable(f"No checkpoint was written: the timestamp service {how}.")


def read_certificates(path: Path) -> list[x509.Certificate]:
    with opened(path) as file:
        content = whole(file, path)
    try:
        return x509.load_pem_x509_certificates(content)
    except ValueError:
        raise InputError(f"{path} holds no certificate in PEM form.") from None


def time_of(timestamp: bytes, content: bytes, certificates: list[x509.Certificate]) -> int | None:
    """None unless a service with those certificates stamped this very content."""
    try:
        response = decode_timestamp_response(timestamp)
        VerifierBuilder(roots=certificates).build().verify_message(response, content)
    except (VerificationError, ValueError):
        return None
    return instant(response.tst_info.gen_time)
