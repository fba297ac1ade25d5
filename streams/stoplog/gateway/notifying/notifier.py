"""Choosing who is told of what. Each channel has a thread of its own, so one that is down holds up nothing else."""

import logging
import queue
import threading
import time
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from stoplog.client.open_asks import OpenAsk
from stoplog.gateway.index.meter import BudgetRise
from stoplog.gateway.notifying.channels import Channel, Occasion
from stoplog.gateway.notifying.messages import Notification
from stoplog.gateway.notifying.senders import THREADS_KEPT, Undelivered
from stoplog.history.views import held as held_calls
from stoplog.history.views.overrides import described_override
from stoplog.history.views.showing import author, masked, shown
from stoplog.kernel.overrides import Adopted, Overrides
from stoplog.policy.policy import Policy

_PAUSES = (1, 2, 10, 60, 300)  # seconds between tries
_LONGEST_PAUSE = 3_600
_WAITING = 1_000
_NOT_SENT = ("args", "first_args", "gist", "change")

log = logging.getLogger("stoplog")


class _Outbox:
    def __init__(self, channel: Channel) -> None:
        self.channel, self._messages = channel, queue.Queue[Notification](_WAITING)
        threading.Thread(target=self._run, name="notifier", daemon=True).start()

    def put(self, message: Notification) -> None:
        try:
            self._messages.put_nowait(message)
        except queue.Full:
            log.warning("A message to %s is lost, because %d are already waiting.", self.channel.name, _WAITING)

    def _run(self) -> None:
        while True:
            try:
                self._deliver(self._messages.get())
            except Exception as error:  # another's own words could quote an event or an address
                cause = error if isinstance(error, Undelivered) else type(error).__name__
                log.warning("A message to %s is lost (%s).", self.channel.name, cause)
                time.sleep(min(max(getattr(error, "wait", 0), 0), _LONGEST_PAUSE))

    def _deliver(self, message: Notification) -> None:
        for pause in _PAUSES:
            try:
                return self.channel.sender.send(message)
            except Undelivered as failure:
                if not failure.may_pass:
                    raise
                time.sleep(min(max(pause, failure.wait), _LONGEST_PAUSE))
        return self.channel.sender.send(message)


class _Announced(NamedTuple):
    message: Notification
    outboxes: set[_Outbox]


class Notifier:
    """`console` is the address at which people reach it."""

    def __init__(self, channels: Sequence[Channel], console: str) -> None:
        self._outboxes, self._console = list(map(_Outbox, channels)), console
        self._announced = OrderedDict[str, _Announced]()

    def held(self, ask: OpenAsk, policy: Policy | None) -> None:
        """Each channel hears of a call once. A new reason to ask may bring in a new channel."""
        call = held_calls.described(ask)
        written = (rule.written for rule in (policy.rules if policy else ()) if rule.name in call["rules"])
        groups = [name for rule in written for name in (rule.get("approval") or {}).get("from") or ()]
        occasion, place = Occasion("held", ask.subject.workspace, call["rules"], groups), _place_of(call)
        names = ((name, call["subject"][name]) for name in ("workspace", "agent", "user", "project"))
        who = "".join(f", {name} {shown(value)}" for name, value in names if value)
        lines = [f"A call waits for approval in session {shown(call['session'])}{who}.", shown(call["action"], 400)]
        lines += [shown(reason, 400) for reason in call["reasons"]]
        fields = masked({name: value for name, value in call.items() if name not in _NOT_SENT and name != "needs"})
        fields["needs"] = call["needs"]
        message = Notification("held", "A call waits for approval", lines, self._link(f"held?{place}"), fields, place)
        told = self._announced[place].outboxes if place in self._announced else set()
        self._announced[place] = _Announced(message, told | self._tell(occasion, message, told))
        if len(self._announced) > THREADS_KEPT:
            self._announced.popitem(last=False)

    def answered(self, answer: dict[str, Any]) -> None:
        if (announced := self._announced.pop(_place_of(answer), None)) is None:
            return
        deed = "withdrawn" if answer["withdrawn"] else "approved" if answer["approved"] else "refused"
        deed += " with a change" * (answer["approved"] and answer["changed"])
        then = ", and then denied" * (answer["approved"] and answer["verdict"] == "deny")
        by = f" by {author(shown(answer['by']), answer['proven'] and shown(answer['by']))}" if answer["by"] else ""
        asked, why = announced.message, [shown(each, 400) for each in (answer["reason"],) if each]
        lines = [f"It was {deed}{by}{then}.", *why, f"The call was: {asked.lines[1]}"]
        if answer["gist"]:
            lines.append(f"It runs with: {', '.join(' '.join(pair).strip() for pair in answer['gist'])}")
        message = Notification("answered", f"A call was {deed}{then}", lines, asked.link, masked(answer), asked.thread)
        for outbox in announced.outboxes:
            outbox.put(message)

    def halted(self, halt: Adopted) -> None:
        order, scope = described_override(halt), halt.override.scope
        text = f"{shown(order['author'])} has halted {shown(order['about'])}: {shown(order['reason'], 400)}"
        message = Notification("halt", "A halt is in force", [text], self._link("overrides"), masked(order))
        self._tell(Occasion("halt", scope.workspace, is_for_all=not scope.given), message)

    def spent(self, rise: BudgetRise, overrides: Overrides) -> None:
        (rule, ceiling), seen = rise.budget, rise.seen
        if ceiling.limit is None:
            return
        in_force = overrides.in_force(seen.decision.session or "", seen.subject, seen.event.time)
        limit = ceiling.limit + sum(in_force.top_ups(rule, seen.clock).values() if in_force else ())
        if percent := next((each for each in (100, 80) if rise.before < limit * each / 100 <= rise.after), None):
            who = " / ".join(filter(None, [seen.subject.workspace, rise.who])) or "Someone unnamed"
            text = f"{shown(who)} has used {percent}% of the budget `{rule.name}` for this {ceiling.window}."
            about = {"rule": rule.name, "workspace": seen.subject.workspace, "who": rise.who, "percent": percent}
            amounts = {"window": ceiling.window, "unit": ceiling.unit, "spent": rise.after, "limit": limit}
            title = f"A budget is {percent}% used"
            message = Notification("budget", title, [text], self._link("spend"), masked(about) | amounts)
            self._tell(Occasion("budget", seen.subject.workspace, [rule.name]), message)

    def _link(self, page: str) -> str:
        return f"{self._console}/#{page}"

    def _tell(self, occasion: Occasion, message: Notification, but_not: Collection[_Outbox] = ()) -> set[_Outbox]:
        chosen = {each for each in self._outboxes if each.channel.wants(occasion) and each not in but_not}
        for outbox in chosen:
            outbox.put(message)
        return chosen


def _place_of(call: dict[str, Any]) -> str:
    return urlencode({name: call[name] for name in ("session", "ask")})
