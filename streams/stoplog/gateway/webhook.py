"""Telling someone of a held call, a halt, or a budget that runs out."""

import html
import logging
import queue
import threading
import time
from typing import Any
from urllib.parse import urlencode

import httpx
import msgspec

from stoplog.client.open_asks import OpenAsk
from stoplog.gateway.index.meter import BudgetRise
from stoplog.history.views import held as held_calls
from stoplog.history.views.overrides import described_override
from stoplog.history.views.showing import printable, shown
from stoplog.host.files import InputError
from stoplog.host.http import client_options, is_web_address
from stoplog.kernel.overrides import Adopted, Overrides

_TRIES, _WAITING = 3, 1_000

log = logging.getLogger("stoplog")


class Webhook:
    """A slow receiver holds up nothing else. The log never shows the URL, which is often a secret."""

    def __init__(self, url: str) -> None:
        if not is_web_address(url):
            raise InputError("--webhook must be an http or https URL.")
        self._url, self.console = url, ""  # the address at which people reach the console
        self._http = httpx.Client(headers={"Content-Type": "application/json"}, timeout=5, **client_options(url))
        self._bodies: queue.Queue[bytes] = queue.Queue(_WAITING)
        threading.Thread(target=self._deliver, name="webhook", daemon=True).start()

    def held(self, ask: OpenAsk) -> None:
        described = held_calls.described(ask)
        del described["args"]
        why = printable(" ".join([described["action"], *described["reasons"]]))
        text = f"A call waits for approval in session {shown(ask.first.session)}. {why}"
        self._tell("held", text, described, f"held?{urlencode({name: described[name] for name in ('session', 'ask')})}")

    def halted(self, halt: Adopted) -> None:
        order = described_override(halt)
        text = f"{order['author']} has halted {shown(order['about'])}: {shown(order['reason'], 400)}"
        self._tell("halt", text, order, "overrides")

    def spent(self, rise: BudgetRise, overrides: Overrides) -> None:
        (_, rule, ceiling), seen = rise.budget, rise.seen
        if ceiling.limit is None:
            return
        bearing = overrides.in_force(seen.decision.session or "", seen.subject, seen.event.time)
        limit = ceiling.limit + sum(bearing.top_ups(rule, seen.clock).values() if bearing else ())
        if percent := next((each for each in (100, 80) if rise.before < limit * each / 100 <= rise.after), None):
            who = " / ".join(filter(None, [seen.subject.workspace, rise.who])) or "Someone unnamed"
            text = f"{shown(who)} has used {percent}% of the budget `{rule.name}` for this {ceiling.window}."
            about = {"rule": rule.name, "workspace": seen.subject.workspace, "who": rise.who, "percent": percent}
            amounts = {"window": ceiling.window, "unit": ceiling.unit, "spent": rise.after, "limit": limit}
            self._tell("budget", text, about | amounts, "spend")

    def _tell(self, kind: str, text: str, fields: dict[str, Any], page: str) -> None:
        link = f"{self.console.rstrip('/')}/#{page}"
        try:
            # Slack shows `text`, and would take <…> in it for a mention or a link.
            body = fields | {"v": 1, "type": kind, "text": html.escape(f"{text} {link}", quote=False), "link": link}
            self._bodies.put_nowait(msgspec.json.encode(body))
        except queue.Full:
            log.warning("A message to the webhook is lost, because %d are already waiting.", _WAITING)

    def _deliver(self) -> None:
        while True:
            body, cause = self._bodies.get(), ""
            for attempt in range(_TRIES):
                time.sleep(attempt)
                try:
                    with self._http.stream("POST", self._url, content=body) as reply:
                        if reply.is_success:  # a redirect is no delivery
                            break
                        cause = f"status {reply.status_code}"
                except httpx.HTTPError as error:
                    cause = type(error).__name__
            else:
                log.warning("A message to the webhook is lost, after %d tries (%s).", _TRIES, cause)
