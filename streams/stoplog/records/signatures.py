"""Ed25519 signatures of approvals. Public keys and signatures are written in base64."""

from base64 import b64decode, b64encode
from hashlib import sha256
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from stoplog.records.canonical import canonical


def change_to(args: dict[str, Any]) -> str:
    """What is signed to approve a call with these arguments in place of its own."""
    return f"change {sha256(canonical(args)).hexdigest()}"


def _statement(digest: str, approved: bool | str, person: str | None) -> bytes:
    """An approver signs their own answer. A gateway signs that of a `person` whom it knows."""
    answer = f"{digest}\n{approved if isinstance(approved, str) else 'approve' if approved else 'refuse'}"
    return (f"stoplog approval v1\n{answer}" if person is None else f"stoplog vouching v1\n{answer}\n{person}").encode()


def new_key_pair() -> tuple[bytes, str]:
    """A private key as PKCS #8 PEM, and its public key as a policy names it."""
    key = Ed25519PrivateKey.generate()
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private, public_key_of(private)


def public_key_of(private_key: bytes) -> str:
    return b64encode(_loaded(private_key).public_key().public_bytes_raw()).decode()


def sign(private_key: bytes, digest: str, approved: bool | str, person: str | None = None) -> str:
    """`approved` is true, false, or what `change_to` gives."""
    return b64encode(signature_of(private_key, _statement(digest, approved, person))).decode()


def signature_of(private_key: bytes, statement: bytes) -> bytes:
    return _loaded(private_key).sign(statement)


def is_signature(signature: bytes, public_key: str, statement: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(b64decode(public_key)).verify(signature, statement)
    except (InvalidSignature, ValueError):
        return False
    return True


def _loaded(private_key: bytes) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(private_key, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError("it is not an unencrypted Ed25519 private key in PEM form")
    return key


def is_signed(
    signature: str, public_key: str, digests: list[str], approved: bool | str, person: str | None = None
) -> bool:
    """Whether the key signed this answer to one of the decisions."""
    try:
        given = b64decode(signature, validate=True)
        return any(is_signature(given, public_key, _statement(each, approved, person)) for each in reversed(digests))
    except ValueError:
        return False
