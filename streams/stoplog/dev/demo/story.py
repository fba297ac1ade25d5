"""A short invented story, played through a real broker and worker."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from stoplog.clients import Client
from stoplog.history.log.source import TopicSource
from stoplog.history.trial.replay import replay_source
from stoplog.kafka.connection import Connection, Unreachable
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision, decode_decision

POLICY = Path(__file__).with_name("policy.yaml")


def _call(tool: str, **args: Any) -> dict[str, Any]:
    return {"type": "tool_call", "tool": tool, "args": args}


_STORY: dict[tuple[str, str], list[dict[str, Any]]] = {
    ("researcher", "An agent is stuck in a loop"): [_call("fetch_page", page=1)] * 3,
    ("assistant", "Mail is fine, until an HR file has been read"): [
        _call("send_email", to="team@example.com"),
        _call("read_hr_file", name="salaries.csv"),
        _call("send_email", to="press@example.org"),
    ],
    ("coder", "Shell commands are read as bash reads them, and a push waits for a person"): [
        _call("Bash", command="git commit -m 'never rm -rf /'"),
        _call("Bash", command="sudo env bash -c 'rm -rf /'"),
        _call("Bash", command="git push origin main"),
        {"type": "approval", "ask": "e3", "approved": True},
    ],
    ("analyst", "A budget of $1 runs out"): [
        {"type": "usage", "cost_usd": 0.7},
        _call("run_query", table="orders"),
        {"type": "usage", "cost_usd": 0.4},
        _call("run_query", table="returns"),
    ],
}


class Moment(NamedTuple):
    scene: str
    event: dict[str, Any]
    decision: Decision
    seconds: float


def play(connection: Connection) -> Iterator[Moment]:
    with Client(connection.brokers, prefix=connection.prefix, timeout=60) as client:
        # The first verdict of a new broker waits for its compiler.
        for _ in range(20):
            _checked(client, {"session": "warm-up", "type": "request", "text": "Hello."})
        for (session, scene), events in _STORY.items():
            for number, event in enumerate(events, 1):
                began = time.perf_counter()
                decision = _checked(client, event | {"session": session, "id": f"e{number}"})
                yield Moment(scene, event, decision, time.perf_counter() - began)


def _checked(client: Client, event: dict[str, Any]) -> Decision:
    decision = client.check(event)
    if decision.seq is None:
        raise Unreachable(decision.reason or "")
    return decision


def replayed_heads(connection: Connection) -> dict[str | None, str | None]:
    """Each session's last digest, from the events topic alone."""
    decisions = map(decode_decision, replay_source(Policy.load(POLICY), TopicSource(connection)))
    return {decision.session: decision.digest for decision in decisions}


def leave_a_call_waiting(connection: Connection) -> None:
    with Client(connection.brokers, prefix=connection.prefix) as client:
        _checked(client, _call("Bash", command="git push origin release") | {"session": "coder"})
