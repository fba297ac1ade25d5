"""The steps of a coding agent's session, as every runtime's hook reports them."""

from __future__ import annotations

import json
import os
import shlex
import time

from stoplog.calls.results import as_text
from stoplog.client.gateway import failure
from stoplog.client.reporter import Call, Ruling
from stoplog.hooks.large_results import cut_to_fit
from stoplog.hooks.session_points import SessionPoints
from stoplog.records.intake import TOO_LARGE
from stoplog.records.limits import EVENT_BYTES
from stoplog.saving.repository import project_path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator
    from typing import Any

    from stoplog.client.reporter import Fields, Reporter
    from stoplog.hooks.notes import Notes

_GRANT_SECONDS = 600

LATE = "late:"  # the start of the id of a result that is judged after the model has read it


class Hook:
    """One session. Each ruling that stops something has a `reason` that says where to look it up."""

    def __init__(
        self,
        session: str,
        reporter: Reporter,
        notes: Notes,
        approving: str | None = None,
        points: SessionPoints | None = None,
        options: Container[str] = (),
    ) -> None:
        """With `approving`, which says how, an ask that nobody answers in time stays open for a second try."""
        self.session, self.reporter, self.notes, self._approving = session, reporter, notes, approving
        self.options = options  # the names of those that the hook's command has
        self._points = points or SessionPoints(None, notes, session)
        reporter.withdraws = approving is None

    def prompt(self, text: str, cwd: object = None) -> Ruling:
        self._points.end_turn()
        path = project_path_of(cwd) if isinstance(cwd, str) and os.path.isabs(cwd) and "\0" not in cwd else None
        return _signed(self.reporter.report(self.session, "request", text=text, project_path=path))

    def before(
        self,
        id: str | None,
        tool: str,
        args: Fields,
        cwd: str | None,
        *,
        can_ask: bool,
        can_rewrite: bool = True,
        subagent: str | None = None,
        subagent_run: str | None = None,
        is_remote: bool = False,
    ) -> Ruling:
        """Only with `can_ask` is the verdict `ask`, for the runtime's own prompt. Some runtimes give no `id`."""
        if not isinstance(args, dict):
            raise ValueError("the tool's arguments are not an object")
        if len(json.dumps(args, ensure_ascii=False, default=str)) > EVENT_BYTES:  # before any work that grows with them
            return _signed(Ruling(failure(TOO_LARGE.code, TOO_LARGE.message)))
        is_unnamed = id is None
        if id is None:
            self.notes.put(f"id-{likeness(tool, args)}", id := self._points.step or os.urandom(8).hex())
        here = None if is_remote else cwd  # this disk says nothing of another machine's
        place = {"cwd": cwd} if is_remote else self._points.before(id[:128], tool, args, here, subagent)
        call = Call(self.session, id, tool, args, subagent=subagent, subagent_run=subagent_run or None, **place)
        left_open = f"open-{likeness(tool, {key: args[key] for key in args if key != 'description'}, cwd)}"
        if granted := self._granted_meanwhile(left_open, can_rewrite):
            return granted
        ruling = _signed(self.reporter.call(call, can_rewrite, can_ask))
        if ruling.verdict == "deny":
            self._points.cancel(call.id)
        elif ruling.verdict == "allow" and (ruling.decision.get("resolves") or ruling.decision.get("releases")):
            self._points.before(call.id, tool, ruling.changes.get("args", args), here, subagent)  # it was held
        if is_unnamed and "args" in ruling.changes:  # its result will come with the new arguments
            self.notes.put(f"id-{likeness(tool, ruling.changes['args'])}", id)
        if ruling.verdict == "ask":
            note = {"id": call.id, "name": call.name, "tool": tool, "like": likeness("", args), "subagent": subagent}
            self.notes.put(f"ask-{call.id}", note | {"asked": ruling.decision})
        elif ruling.error == "timeout" and self._approving and "asked" in ruling.decision:
            self.notes.put(left_open, ruling.decision["asked"])
            ruling.reason += f" {self._approving} The same call may then be made once more, within ten minutes."
        return ruling

    def _granted_meanwhile(self, note: str, can_rewrite: bool) -> Ruling | None:
        """Taking the note is what makes a grant good for one call alone."""
        asked = self.notes.take(note)
        if asked is None:
            return None
        from datetime import datetime

        final = self.reporter.awaited(Ruling(asked, ("args",)), 1, ("args",) if can_rewrite else ())
        if final.verdict != "allow":
            return None
        age = time.time() - datetime.fromisoformat(final.decision["time"]).timestamp()
        return final if age <= _GRANT_SECONDS else None

    def after(
        self, id: str | None, tool: str, args: Fields, result: Any, failed: bool | None, subagent: str | None = None
    ) -> Ruling:
        """A call that was asked about has run, so its user approved it."""
        id = id or self.notes.take(f"id-{likeness(tool, args)}") or os.urandom(8).hex()
        self._points.after(id[:128])
        if asked := self.take_ask(id):
            self.reporter.ran(asked[0])
        shown = cut_to_fit(result)
        ruling = self.reporter.result(Call(self.session, id, tool, args, subagent=subagent), shown, failed)
        if shown is not result and ruling.verdict == "allow":  # the model must read only what was judged
            ruling.changes = {"result": shown} | ruling.changes
        if ruling.verdict == "deny" and only_advises(ruling):  # the reason takes the error's place, so it holds it
            ruling.reason = f"{as_text(shown)}\n\n{ruling.reason}"
        return _signed(ruling)

    def after_reading(
        self, name: str, id: str, tool: str, result: Any, failed: bool | None, subagent: str | None
    ) -> Ruling:
        """For a result that the model has already read. Its call may still run. `name` makes it count once."""
        fields = {
            "tool": tool,
            "call": id[:128],
            "result": cut_to_fit(result),
            "is_error": failed,
            "subagent": subagent,
        }
        return _signed(self.reporter.report(self.session, "tool_result", ("result",), id=LATE + name, **fields))

    def take_ask(self, id: str) -> tuple[Call, Ruling] | None:
        """The call with this id, if it was left to the runtime's prompt."""
        note = self.notes.take(f"ask-{id[:128]}")
        if note is None:
            return None
        call = Call(self.session, note["id"], note["tool"], note.get("args", {}))
        call.name = note.get("name", call.name)  # it follows from the arguments, which only older notes kept
        return call, Ruling(note["asked"], ("args",))

    def refused(self, id: str) -> None:
        """For a call that has ended, and has had no result."""
        if asked := self.take_ask(id):
            self._points.cancel(id[:128])
            self.reporter.refuse(asked[0])
        self._points.after(id[:128], tells=False)

    def withdraw_asks(self, of_subagents: bool = True) -> None:
        """For when none of the runtime's prompts can still be open. A subagent's may outlast its parent's turn."""
        self._points.end_turn()
        for note in self.notes.starting("ask-"):
            if (of_subagents or not note.get("subagent")) and (asked := self.take_ask(note["id"])):
                self.reporter.withdraw(asked[0])

    def catch_up(
        self, path: str | None, usage_in: Callable[[Fields], list[Fields]], reader: str = "main", **fields: Any
    ) -> list[Fields]:
        """Reports the usage in a transcript's new lines, and gives those lines. `reader` names the place reached."""
        start = end = self.notes.get(f"read-{reader}") or 0
        lines, usages, lasting = [], {}, self.notes.get(f"lasting-{reader}") or {}
        for text in _lines_from(path or "", start):
            end += len(text)
            try:
                line = dict(json.loads(text))
                found = usage_in(line)
            except (ValueError, LookupError, TypeError, AttributeError):
                continue
            lines.append(line)
            for usage in found:
                known = {name: value for name, value in usage.items() if value is not None}
                if "call" in usage:  # a reply may take several lines, and the last has the whole count
                    usages[usage["call"]] = fields | lasting | known
                else:
                    lasting = known
        if end > start and self.reporter.usages(self.session, list(usages.values())):
            if lasting != (self.notes.get(f"lasting-{reader}") or {}):
                self.notes.put(f"lasting-{reader}", lasting)
            self.notes.put(f"read-{reader}", end)
        return lines


def only_advises(ruling: Ruling) -> bool:
    """Whether nothing in the result must be kept from the model."""
    return {hit["kind"] for hit in ruling.decision.get("hits", ()) if hit["mode"] == "enforce"} == {"detect_thrashing"}


def likeness(tool: str, args: Fields, cwd: str | None = None) -> str:
    from hashlib import sha256

    return sha256(json.dumps([tool, args, cwd], sort_keys=True).encode()).hexdigest()[:32]


def _signed(ruling: Ruling) -> Ruling:
    decision = ruling.decision.get("asked", ruling.decision)
    if ruling.verdict != "allow" and "seq" in decision:
        hits = (hit for hit in decision.get("hits", ()) if hit["mode"] == "enforce" and not hit.get("waived"))
        stops = (hit for hit in hits if hit["verdict"] != "allow")
        rules = "".join(f"rule {name}, " for name in dict.fromkeys(hit["rule"] for hit in stops))
        if decision.get("covers") and ruling.decision.get("resolves") is None:
            names = shlex.join([decision["session"], decision["event"]])
            ruling.reason += f" The user can allow it for good in this project with `stoplog allow {names}`."
        ruling.reason += f" (stoplog: {rules}session {decision['session']}, event {decision['event']})"
    elif ruling.verdict != "allow" and "stoplog" not in ruling.reason:
        ruling.reason = f"stoplog: {ruling.reason}"
    return ruling


def _lines_from(path: str, start: int) -> Iterator[bytes]:
    try:
        with open(path, "rb") as transcript:
            transcript.seek(start)
            yield from (line for line in transcript if line.endswith(b"\n"))
    except FileNotFoundError:  # nothing has been said yet
        return
