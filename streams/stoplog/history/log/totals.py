"""The ledger's sums at the time of an export.

An erased session's spend stays in the totals that it shared, and no record is left to count it from. So the archive
of a log with erasures keeps the sums, and a restore adds what its own count lacks.
"""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

import msgspec

from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError
from stoplog.kernel.erasures import Erasures, is_persons
from stoplog.kernel.rows import SHARE, Share, decode_row
from stoplog.records.log import Record

FILE = "totals.jsonl"


class AccountSums(msgspec.Struct, gc=False):
    account: bytes  # its row's key
    sweep_at: int
    sums: dict[str, int]


class TotalsEntry(msgspec.Struct):
    sha256: str
    read: int  # the erasures before this offset of the overrides have been applied to the file


def summed(changelog: Iterable[Record]) -> list[AccountSums]:
    rows = {(each.key, each.partition): each.value for each in changelog if each.key and each.key[:1] == SHARE}
    accounts: dict[bytes, AccountSums] = {}
    for (key, _), value in rows.items():
        if value is not None:
            share: Share = decode_row(key, value)
            account = accounts.setdefault(key, AccountSums(key, 0, {}))
            account.sweep_at = max(account.sweep_at, share.sweep_at)
            account.sums |= {name: account.sums.get(name, 0) + amount for name, amount in share.sums.items()}
    return [each for each in accounts.values() if each.sums]


def write_totals(folder: Path, accounts: list[AccountSums], erasures: Erasures) -> TotalsEntry:
    write_whole(folder / FILE, content := msgspec.json.Encoder().encode_lines(accounts))
    return TotalsEntry(sha256(content).hexdigest(), erasures.read)


def read_totals(folder: Path, entry: TotalsEntry, erasures: Erasures) -> list[AccountSums]:
    """Without the accounts of users who have been erased since."""
    try:
        content = (folder / FILE).read_bytes()
        if sha256(content).hexdigest() != entry.sha256:
            raise ValueError
        accounts = msgspec.json.Decoder(AccountSums).decode_lines(content)
    except (OSError, msgspec.MsgspecError, ValueError):
        raise InputError(f"{folder / FILE}: the file is missing or has been edited.") from None
    people = erasures.people(entry.read, erasures.read)
    return [each for each in accounts if each.account[:1] == SHARE and not is_persons(each.account, people)]
