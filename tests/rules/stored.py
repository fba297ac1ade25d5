"""A kernel whose rows are encoded and read back at every use, as a worker may do between any two events."""

import json

from stoplog import Policy
from stoplog.history.trial.cases import event_of
from stoplog.kernel.rows import decode_row, encode_row
from stoplog.records.clock import SECOND, parse_stamp, stamp
from tests.deciding import decider

START = parse_stamp("2026-03-01T10:00:00Z")


class StoredRows(dict):
    written = 0

    def get(self, key):
        return decode_row(key, self[key]) if key in self else None

    def __setitem__(self, key, row):
        super().__setitem__(key, encode_row(row))
        self.written += len(self[key])


class Stored:
    """One rule, which `configure` changes between two events. The clock moves only when `wait` is called."""

    def __init__(self, kind=None, **params):
        self.sessions, budgets = StoredRows(), StoredRows()
        self.budgets = budgets
        self.events = self.seconds = 0
        self.configure(kind, **params)

    def configure(self, kind=None, **params):
        self.policy = Policy.from_mapping({"rules": [{"kind": kind, "params": params}] if kind else []})

    def wait(self, seconds):
        self.seconds += seconds

    def send(self, type, **fields):
        self.events += 1
        event = event_of({"type": type, "time": stamp(START + self.seconds * SECOND), **fields}, self.events)
        decision = decider(self.policy, self.sessions, self.budgets)(json.dumps(event).encode()).decision
        assert decision.error is None
        return decision

    def call(self, tool="fetch", **args):
        return self.send("tool_call", tool=tool, args=args).verdict

    def grant(self):
        """Answers the latest event."""
        return self.send("approval", ask=f"e{self.events}", approved=True).verdict
