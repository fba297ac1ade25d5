"""The log of a command that keeps running. Libraries stay silent: theirs could quote an event."""

import json
import logging
import sys
from datetime import UTC, datetime

from stoplog.text.display import printable


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self._as_json:
            return json.dumps({"time": time, "level": record.levelname.lower(), "message": record.getMessage()})
        return f"{time} {record.levelname.lower():7} {printable(record.getMessage())}"


def start_logging(as_json: bool) -> None:
    handler = logging.StreamHandler(sys.stdout if as_json else sys.stderr)
    handler.setFormatter(_Lines(as_json))
    ours = logging.getLogger("stoplog")
    ours.addHandler(handler)
    ours.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())
