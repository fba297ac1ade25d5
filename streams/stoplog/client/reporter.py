"""What every adapter does: report a step, and turn the decision into "go on with this" or a reason.

A hook loads this for every tool call, so it imports next to nothing, and events and decisions are plain mappings.
"""

from __future__ import annotations

import json
import os
from itertools import zip_longest
from zlib import adler32, crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any, Protocol

    Fields = dict[str, Any]

    class VerdictSource(Protocol):
        def check(self, event: Fields) -> Fields: ...

        def count(self, usages: list[Fields]) -> list[Fields]:
            """The decisions for many usage events at once. Those from the first failure on may be left out."""

        def wait(self, decision: Fields, timeout: float) -> Fields: ...


APPROVAL_TIMEOUT = 300.0

_CALLS_REMEMBERED = 10_000


class Denied(Exception):
    """stoplog stopped a step that the runtime has no gentler way to stop. `reason` is written for the agent."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Ruling:
    """`changes` are the obligations. One that the adapter cannot apply has made the verdict `deny`."""

    def __init__(self, decision: Fields, can_apply: Container[str] = ()) -> None:
        self.decision = decision
        self.changes: Fields = decision.get("obligations") or {}
        self.verdict: str = decision["verdict"] if decision.get("verdict") in ("allow", "ask") else "deny"
        self.error: str | None = (decision.get("error") or {}).get("code")
        reasons = [hit["reason"] for hit in decision.get("hits", ()) if (hit["verdict"], hit["mode"]) == _ASKS]
        self.reason: str = (
            " ".join(dict.fromkeys(reasons)) if self.verdict == "ask" else decision.get("reason") or "It was denied."
        )
        if self.verdict != "deny" and (beyond := [field for field in self.changes if field not in can_apply]):
            self.verdict, self.reason = "deny", cannot_apply(beyond[0])
            if decision.get("changed"):
                self.reason = "An approver changed this call's arguments, and this runtime cannot apply a change."

    def or_raise(self) -> Fields:
        if self.verdict != "allow":
            raise Denied(self.reason)
        return self.changes


_ASKS = ("ask", "enforce")


def cannot_apply(field: str) -> str:
    return f"The policy allows this only with other `{field}`, which this runtime cannot apply."


def denial(reason: str) -> Fields:
    return {"verdict": "deny", "reason": reason}


def _is_settled(decision: Fields) -> bool:
    """Whether the event was counted, or never can be."""
    return "seq" in decision or (decision.get("error") or {}).get("code") in ("invalid_event", "too_large")


class Call:
    """A tool call. Its event's id follows from the runtime's, so a call that is resumed counts once."""

    def __init__(self, session: str, id: str, tool: str, args: Fields, reply: object = None, **fields: Any) -> None:
        """Some models number their calls afresh in each reply, so `reply` names that where the runtime can."""
        self.session, self.id, self.tool, self.args, self.fields = session, id[:128], tool, args, fields
        self.is_unique = reply is not None
        # A collision here is only a denial: `id_reused`.
        content = json.dumps([reply, tool, args], sort_keys=True, default=str).encode()
        self.name = f"{self.id}:{crc32(content):08x}{adler32(content):08x}"

    def with_defaults(self, properties: Fields) -> Call:
        """From the `properties` of the tool's JSON Schema: an argument that the model left out still takes effect."""
        given = self.args if isinstance(self.args, dict) else properties
        left_out = {name: each for name, each in properties.items() if name not in given and isinstance(each, dict)}
        if defaults := {name: each["default"] for name, each in left_out.items() if each.get("default") is not None}:
            self.args = self.args | defaults
        return self


class Reporter:
    """Its methods block. A fault of the engine is a denial."""

    def __init__(self, engine: VerdictSource, identity: Fields, wait: bool, approval_timeout: float) -> None:
        self._engine, self._wait, self._approval_timeout = engine, wait, approval_timeout
        self._identity = {name: value for name, value in identity.items() if value is not None}
        self.withdraws = True  # an ask that nobody answered in time
        self._finished: dict[tuple[str, str], int] = {}

    def report(self, session: str, type: str, can_apply: Container[str] = (), /, **fields: Any) -> Ruling:
        try:
            return Ruling(self._engine.check(self._event(session, type, fields)), can_apply)
        except Exception as error:
            return Ruling(denial(f"stoplog gave no verdict: {error.__class__.__name__}."))

    def _event(self, session: str, type: str, fields: Fields) -> Fields:
        known = {name: value for name, value in fields.items() if value is not None or name == "result"}
        return {"id": os.urandom(12).hex(), "session": session, "type": type} | known | self._identity

    def usages(self, session: str, usages: list[Fields]) -> bool:
        """False if they must be sent again. Each names its `call`, so that it counts once.

        The last goes by itself and after the others, since it says which model the session is on.
        """
        events = [self._event(session, "usage", each) for each in usages[:-1]]
        settled = list(map(_is_settled, self._engine.count(events))) if len(events) > 1 else []
        left = (each for each, is_settled in zip_longest(usages, settled) if not is_settled)
        return all(_is_settled(self.report(session, "usage", **each).decision) for each in left)

    def call(self, call: Call, can_rewrite: bool = True, can_ask: bool = True) -> Ruling:
        """The verdict is `ask` only where the runtime's own approval flow is to answer."""
        ruling = self.announce(call, can_rewrite)
        if ruling.verdict == "ask" and not (can_ask and self.is_for_runtime(ruling)):
            can_apply = ("args",) if can_rewrite else ()
            final = self.awaited(ruling, self._approval_timeout, can_apply)
            if final.error == "timeout" and self.withdraws and self.withdraw(call).error == "unknown_ask":
                return self.awaited(ruling, 2, can_apply)  # it was answered at the last moment
            return final
        if ruling.verdict == "deny" and ruling.decision.get("verdict") == "ask":
            self.withdraw(call)  # it could not run as approved, so nobody should be asked
        return ruling

    def announce(self, call: Call, can_rewrite: bool) -> Ruling:
        """The call's first decision, with no waiting."""
        fields = {"id": f"call:{self._name(call)}", "call": call.id, "tool": call.tool, "args": call.args}
        return self.report(call.session, "tool_call", ("args",) if can_rewrite else (), **fields, **call.fields)

    def is_for_runtime(self, asked: Ruling) -> bool:
        """Whether a yes at the runtime's own prompt would count. Some runtimes run the call before they report one."""
        return not (self._wait or any(map(asked.decision.get, ("signed", "needs", "needs_approver"))))

    def ran(self, call: Call) -> None:
        """Reports an approval that the runtime has already acted on."""
        self._answer(call, True)

    def grant(self, call: Call, asked: Ruling, can_rewrite: bool = True, args: Fields | None = None) -> Ruling:
        """Reports the runtime's approval, with `args` if its approver changed them. The call may still be denied."""
        can_apply, ruling = ("args",) if can_rewrite else (), self._answer(call, True, args)
        final = ruling.decision
        if final.get("verdict") == "ask":
            if args is not None:  # nobody would run the changed call, if it were granted later
                self.withdraw(call)
            return Ruling(denial(f"Since its approval was asked for, the call needs another: {final['reason']}"))
        released = final.get("releases") or final.get("resolves")  # none where a client allowed on a timeout
        if final.get("verdict") == "allow" and released not in (None, asked.decision["event"]):
            return Ruling(denial("The approval released a newer repeat of this call, so this one must not run."))
        if ruling.error == "unknown_ask":  # it may have been granted on the console meanwhile
            earlier = self.awaited(asked, 2, can_apply)
            return earlier if earlier.verdict == "allow" else ruling
        return Ruling(final, can_apply)

    def refuse(self, call: Call) -> Ruling:
        ruling = self._answer(call, False)
        self.finish(call)
        return ruling

    def withdraw(self, call: Call) -> Ruling:
        """For an ask that the runtime no longer waits for, so that no later grant counts the call as having run."""
        name = self._name(call)
        fields = {"id": f"withdrawal:{name}", "ask": f"call:{name}", "approved": False, "withdrawn": True}
        self.finish(call)
        return self.report(call.session, "approval", **fields)

    def result(self, call: Call, result: Any, is_error: bool | None = None) -> Ruling:
        """Without the arguments, which content rules would take for part of the result. `call` ties the two."""
        fields = {"tool": call.tool, "call": call.id, "result": result, "is_error": is_error}
        self.finish(call)
        return self.report(call.session, "tool_result", ("result",), subagent=call.fields.get("subagent"), **fields)

    def finish(self, call: Call) -> None:
        """From now on, the same id and arguments are a new call, which the old verdict must not cover."""
        if call.is_unique:
            return
        key = call.session, call.name
        self._finished[key] = self._finished.pop(key, 0) + 1
        if len(self._finished) > _CALLS_REMEMBERED:
            self._finished.pop(next(iter(self._finished)), None)

    def text(self, session: str, text: str, is_final: bool, is_structured: bool = False) -> str:
        """A model's text as it may be shown. A reason cannot stand in for a structured one, so that raises `Denied`."""
        ruling = self.report(session, "response" if is_final else "llm_response", ("text",), text=text)
        if ruling.verdict == "allow" or is_structured:
            return str(ruling.or_raise().get("text", text))
        return ruling.reason

    def usage(self, session: str, whole_input: int, output: int, cached: int, written: int, **fields: Any) -> None:
        """For runtimes whose input count includes the cached tokens."""
        counts = {"input_tokens": max(whole_input - cached - written, 0), "output_tokens": output}
        self.report(session, "usage", cache_read_tokens=cached, cache_write_tokens=written, **counts, **fields)

    def _name(self, call: Call) -> str:
        repeats = self._finished.get((call.session, call.name))
        return f"{call.name}:{repeats}" if repeats else call.name

    def _answer(self, call: Call, approved: bool, args: Fields | None = None) -> Ruling:
        name = self._name(call)
        id = f"{'grant' if approved else 'refusal'}:{name}"
        answer = {"approved": approved if args is None else "changed", "args": args}
        return self.report(call.session, "approval", ("args",), id=id, ask=f"call:{name}", **answer)

    def awaited(self, asked: Ruling, timeout: float, can_apply: Container[str]) -> Ruling:
        try:
            final = self._engine.wait(asked.decision, timeout)
        except Exception as error:
            final = denial(f"stoplog gave no verdict: {type(error).__name__}.")
        if final.get("verdict") != "allow":
            final = denial(f"{asked.reason} {final.get('reason', '')}") | {"error": final.get("error")}
            final["asked"] = asked.decision
        return Ruling(final, can_apply)
