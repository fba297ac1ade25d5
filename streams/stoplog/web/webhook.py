"""Telling someone that a call is held."""

import html
import logging
import queue
import threading
import time
import urllib.request
from http.client import HTTPException

import msgspec

from stoplog.callers.open_asks import OpenAsk
from stoplog.history.views import held as held_calls
from stoplog.history.views.showing import fields_of, shown, summary
from stoplog.host.files import InputError

_TRIES, _WAITING = 3, 1_000

log = logging.getLogger("stoplog")


class Webhook:
    """A slow receiver holds up nothing else. The log never shows the URL, which is often a secret."""

    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError("--webhook must be an http or https URL.")
        self._url = url
        self._bodies: queue.Queue[bytes] = queue.Queue(_WAITING)
        threading.Thread(target=self._deliver, name="webhook", daemon=True).start()

    def tell(self, held: OpenAsk) -> None:
        described = held_calls.described(held)
        del described["args"]
        action = summary(fields_of(held.event) | (held.newest.obligations or {}))
        reasons = " ".join(described["reasons"])
        text = f"A call waits for approval in session {shown(held.first.session)}. {action} {reasons}"
        try:
            # Slack shows `text`, and would take <…> in it for a mention or a link.
            body = {"v": 1, "text": html.escape(text, quote=False), "action": action} | described
            self._bodies.put_nowait(msgspec.json.encode(body))
        except queue.Full:
            log.warning("The webhook is %d calls behind, and misses one.", _WAITING)

    def _deliver(self) -> None:
        while True:
            body, cause = self._bodies.get(), ""
            for attempt in range(_TRIES):
                time.sleep(attempt)
                try:
                    request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
                    urllib.request.urlopen(request, timeout=5).close()
                    break
                except (OSError, HTTPException, ValueError) as error:
                    cause = str(getattr(error, "code", type(error).__name__))
            else:
                log.warning("The webhook failed %d times (%s), and misses a held call.", _TRIES, cause)
