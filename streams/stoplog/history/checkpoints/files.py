"""The format of checkpoints. They lie in an archive's folder `checkpoints`, beside the lists that they name."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from stoplog.history.audit.heads import TopicTip
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError, opened, whole

T = TypeVar("T")

VERSION = 1
FOLDER = "checkpoints"

_Sha256 = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class ListedChain(Struct, omit_defaults=True, gc=False):
    """The head of one chain of a session. Its times are those of the decision clock."""

    hash: str  # of the session's id
    partition: int
    seq: int
    offset: int
    digest: str
    first: int
    last: int
    days: list[int]  # since 1970: those on which it had an event
    left: bool = False  # it has named another workspace, so this one's exports no longer hold it


class ListedOrder(Struct, gc=False):
    """A record of the overrides topic."""

    offset: int
    digest: str  # of the topic, up to and with this record
    outline: str  # the SHA-256 of what an export keeps of it, if it is another workspace's


class Checkpoint(Struct, forbid_unknown_fields=True):
    v: int
    number: int
    time: int
    log: str  # the id of the events topic
    previous: str  # the digest of the checkpoint before, with its signature and timestamp
    heads: list[TopicTip]
    orders: _Sha256  # the list of the overrides that are new
    sessions: dict[str, _Sha256]  # by `list_name`: the list of the chains that have changed

    @property
    def overrides_read(self) -> int:
        return max((head.read for head in self.heads if head.topic == "overrides"), default=0)

    @property
    def statement(self) -> bytes:
        return b"stoplog checkpoint v1\n" + msgspec.json.encode(self, order="sorted")


class SignedCheckpoint(Struct, omit_defaults=True, forbid_unknown_fields=True):
    checkpoint: Checkpoint
    signature: bytes
    timestamp: bytes | None = None  # an RFC 3161 response, for `stamped`

    @property
    def stamped(self) -> bytes:
        return self.checkpoint.statement + self.signature

    @property
    def digest(self) -> str:
        return sha256(msgspec.json.encode(self, order="sorted")).hexdigest()


class BrokenCheckpoint(InputError):
    pass


class _CheckpointVersion(Struct):
    checkpoint: dict[str, object]


def list_name(workspace: str | None) -> str:
    """None is for the sessions that named no workspace, or several."""
    return "" if workspace is None else sha256(workspace.encode(errors="replace")).hexdigest()


def read_checkpoint(path: Path) -> SignedCheckpoint:
    with opened(path) as file:
        text = whole(file, path)
    try:
        version = msgspec.json.decode(text, type=_CheckpointVersion).checkpoint.get("v")
        if isinstance(version, int) and version > VERSION:
            raise BrokenCheckpoint(f"{path}: the checkpoint has format {version}, which a newer release wrote.")
        return msgspec.json.decode(text, type=SignedCheckpoint)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise BrokenCheckpoint(f"{path} is not a checkpoint: {error}.") from None


class CheckpointFolder:
    def __init__(self, archive: Path) -> None:
        self.path = archive / FOLDER

    def files(self) -> list[Path]:
        return sorted(self.path.glob(f"{'[0-9]' * 8}.json"))

    def chain(self) -> list[SignedCheckpoint]:
        """Oldest first. Raises `BrokenCheckpoint` unless each follows the one before."""
        found: list[SignedCheckpoint] = []
        for number, signed in enumerate(map(read_checkpoint, self.files()), 1):
            if signed.checkpoint.number != number:
                raise BrokenCheckpoint(f"Checkpoint {number} is missing from {self.path}.")
            if signed.checkpoint.previous != (found[-1].digest if found else ""):
                raise BrokenCheckpoint(f"Checkpoint {number - 1} has changed since checkpoint {number} was signed.")
            found.append(signed)
        return found

    def listed(self, digest: str, shape: type[T]) -> list[T]:
        try:
            if sha256(content := self._list(digest).read_bytes()).hexdigest() != digest:
                raise ValueError
            return msgspec.json.Decoder(shape).decode_lines(content)
        except (FileNotFoundError, msgspec.MsgspecError, ValueError):
            raise BrokenCheckpoint(f"{self._list(digest)}: a checkpoint's list is missing or edited.") from None

    def add(self, signed: SignedCheckpoint, lists: Sequence[bytes]) -> Path:
        """The checkpoint comes last, so an interruption leaves none without its lists."""
        (self.path / "lists").mkdir(parents=True, exist_ok=True)
        for content in lists:
            write_whole(self._list(sha256(content).hexdigest()), content)
        write_whole(path := self.path / f"{signed.checkpoint.number:08}.json", msgspec.json.encode(signed) + b"\n")
        return path

    def copy_to(self, archive: Path, workspace: str | None) -> None:
        """With a workspace, the lists of the others stay behind."""
        for signed in self.chain():
            named = signed.checkpoint.sessions.items()
            digests = [digest for name, digest in named if workspace is None or name == list_name(workspace)]
            lists = [self._list(each).read_bytes() for each in (signed.checkpoint.orders, *digests)]
            CheckpointFolder(archive).add(signed, lists)

    def _list(self, digest: str) -> Path:
        return self.path / "lists" / f"{digest}.jsonl"
