"""What a sender does so that no secret is stored: it masks each event, and puts values back into its obligations."""

import os
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from stoplog.detectors.flat import flattened, unflattened
from stoplog.detectors.masking import MASKABLE, USUALLY_MASKED, Masker, sensitive_in
from stoplog.host.files import InputError
from stoplog.host.mask_key import mask_key
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.events import CONTENT_FIELDS, NAME_FIELDS
from stoplog.text.placeholders import MARK, PLACEHOLDER, with_markers

_GAP = " " * 64  # further than any detector looks around a value
_NAMED_IN_DECISIONS = ("event", "session", "resolves", "joins", "releases")
_LACKS_VALUES = Error(
    "masked_value", "The call must be rewritten around a masked value that this process does not have. Send it again."
)


class UnknownType(InputError, ValueError):
    """A command reports it, and a program may catch it as it does other wrong arguments."""


class MaskedEvent(msgspec.Struct, frozen=True):
    raw: bytes
    values: dict[str, str] = {}  # by placeholder
    numbers: frozenset[tuple[str, str]] = frozenset()  # the keys under which a number was masked, each with its digits
    names: dict[str, str] = {}  # each name that was changed, by what it became


class Masking:
    def __init__(self, types: Iterable[str] | None = None) -> None:
        """By default the types are those that STOPLOG_MASK lists, or else the usual. Raises `InputError`."""
        listed = os.environ.get("STOPLOG_MASK", "").replace(",", " ").lower().split()
        self.types = frozenset((listed or USUALLY_MASKED) if types is None else types) - {"none"}
        if strangers := sorted(self.types - set(MASKABLE)):
            raise UnknownType(
                f"`{strangers[0][:40]}` cannot be masked. The types are {', '.join(MASKABLE)}, or `none`."
            )
        self._key = cache(mask_key)

    def name(self, name: str) -> str:
        return Masker(self._key, self.types).masked_name(name)

    def finds_any_name(self, text: bytes) -> bool:
        return bool(sensitive_in(text, self.types.intersection(USUALLY_MASKED)))

    def text(self, text: str) -> str:
        return Masker(self._key, self.types).masked(text.encode(errors="replace"), escapes=False).decode()

    def event(self, raw: bytes) -> MaskedEvent:
        """Of any bytes. An event with nothing to mask keeps its own. Raises `InputError` without a key."""
        if not self.types:
            return MaskedEvent(raw)
        masker = Masker(self._key, self.types)
        try:
            fields = msgspec.json.decode(raw, type=dict[str, Any])
            return self._fields(raw, fields, masker)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):  # it will be denied, and still be stored
            return MaskedEvent(masker.masked(raw))

    def _fields(self, raw: bytes, fields: dict[str, Any], masker: Masker) -> MaskedEvent:
        """The content is scanned just as a rule will scan it."""
        kind = fields.get("type")
        content = {name: fields[name] for name in CONTENT_FIELDS.get(str(kind), ()) if name in fields}
        names = {name: fields[name] for name in NAME_FIELDS if type(fields.get(name)) is str}
        rest = {name: value for name, value in fields.items() if name not in content and name not in names}
        if not masker.finds_any(flattened((*content.values(), _GAP, *names.values(), _GAP, rest))):
            return MaskedEvent(raw)
        escapes = kind != "approval"  # an approver's change of a call may keep that call's placeholders
        edited = unflattened(content.values(), masker.masked(flattened(content.values()), escapes))
        [masked] = unflattened([rest], masker.without_repeats(masker.masked(flattened([rest]), escapes)))
        masked |= dict(zip(content, edited, strict=True)) | {name: masker.masked_name(v) for name, v in names.items()}
        changed = {masked[name]: value for name, value in names.items() if masked[name] != value}
        encoded = raw if masked == fields else msgspec.json.encode(masked)
        return MaskedEvent(encoded, masker.values, frozenset(_numbers_in(content)), changed)

    def as_stored(self, decision: Decision) -> tuple[Decision, dict[str, str]]:
        """A decision that was handed out, with its names masked again. Also the way back."""
        given = {field: name for field in _NAMED_IN_DECISIONS if (name := getattr(decision, field))}
        masked = {field: self.name(name) for field, name in given.items()}
        return replace(decision, **masked), {masked[field]: name for field, name in given.items()}


def restored(decision: Decision, event: MaskedEvent, is_for_approver: bool = False) -> Decision:
    """For the runtime, which never sees a placeholder. A value that a rule redacted has none left, and so stays out."""
    if event.names:
        names = ((field, getattr(decision, field)) for field in _NAMED_IN_DECISIONS)
        decision = replace(decision, **{field: event.names.get(name, name) for field, name in names})
    if not decision.obligations or MARK.encode() not in (text := flattened([decision.obligations])):
        return decision
    if is_for_approver:
        strings = with_markers(text.decode("latin-1")).encode("latin-1")
        return replace(decision, obligations=unflattened([decision.obligations], strings)[0])
    try:
        return replace(decision, obligations=_with_values(decision.obligations, event, ""))
    except KeyError:
        return unjudged(_LACKS_VALUES, decision.event, decision.session)


def _with_values(value: Any, event: MaskedEvent, key: str) -> Any:
    if type(value) is dict:
        return {_with_values(name, event, ""): _with_values(item, event, name) for name, item in value.items()}
    if type(value) is list:
        return [_with_values(item, event, key) for item in value]
    if type(value) is not str or MARK not in value:
        return value
    text = PLACEHOLDER.sub(lambda found: event.values[found[0]], value)
    return int(text) if (key, text) in event.numbers else text


def _numbers_in(value: Any) -> Iterable[tuple[str, str]]:
    for key, item in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        yield from [(str(key), str(item))] if type(item) is int and 10**8 <= item < 10**19 else _numbers_in(item)
