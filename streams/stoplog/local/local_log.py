"""The local engine as the gateway's log."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Literal

import msgspec

from stoplog.client.client import AsyncChecker, awaited_within
from stoplog.client.masking import Masking
from stoplog.client.masking_transport import MaskingTransport
from stoplog.client.open_asks import OpenAsks
from stoplog.client.outgoing import Checkable, serialise
from stoplog.gateway.refusals import Refused
from stoplog.gateway.trials import PastedTrials, TriedCandidate
from stoplog.history.log.pairs import decided
from stoplog.history.log.source import Extent, LiveSource, Topic
from stoplog.host.files import replace_file
from stoplog.kafka.resolutions import follow
from stoplog.local.engine import Engine
from stoplog.local.projects import project_with_policy, with_projects
from stoplog.policy.applied import Applied, Changes, Origin
from stoplog.policy.policy import Policy
from stoplog.policy.project_file import NAME
from stoplog.records.decisions import Decision, Error, unjudged
from stoplog.records.intake import names_in
from stoplog.records.log import LogPosition, Record

_FORWARDERS = "forwarders.json"


class _ForwarderPositions(msgspec.Struct):
    v: Literal[1]
    positions: dict[str, dict[int, LogPosition]]


class LocalLog(AsyncChecker):
    def __init__(
        self,
        engine: Engine,
        policy_file: Path,
        watched: list[Path],
        masking: Masking | None = None,
        has_projects: bool = True,
    ) -> None:
        """The policy is loaded again after a change to a file in or under `watched`, or to one that it includes."""
        self.masking = masking or Masking()
        self._masked = MaskingTransport(self, self.masking)  # it is its own transport
        super().__init__(self._masked)
        self._engine, self._policy_file, self._watched = engine, policy_file, watched
        self._stamps: object = None
        self._included: list[Path] = []
        self._refusal = ""
        self._has_projects = has_projects
        self._projects = set(engine.applied[-1].policy.projects if engine.applied else ())
        self.pasted = PastedTrials()

    def take_saved_policy(self) -> None:
        """One that is refused leaves the last good one in force."""
        with self._engine.lock:
            try:
                paths = [each for path in self._watched for each in (path, *path.rglob("*"))] + self._included
                paths += [Path(project, NAME) for project in sorted(self._projects)]
                stamps = [(path, (found := path.stat()).st_mtime_ns, found.st_size) for path in paths if path.is_file()]
                if stamps != self._stamps or self._refusal:  # the mistake may be in a file that is not known yet
                    self._stamps, policy = stamps, Policy.load(self._policy_file)
                    self._included = list(policy.document.included)
                    whole = with_projects(self._policy_file, policy, self._projects, self._engine.notices)
                    self._engine.apply(whole, Origin())
                    self._refuse("")
            except Exception as error:  # whatever the cause, it must not stop the calls or go untold
                self._refuse(str(error) or type(error).__name__)

    def _refuse(self, cause: str) -> None:
        self._refusal = cause
        text = f"Your policy file cannot be used, so the last good policy stays in force. {cause}"
        self._engine.notices.state("policy", text if cause and self._engine.applied else None)

    def decide(self, raw: bytes) -> Decision:
        if self._has_projects and (project := project_with_policy(raw)) and project not in self._projects:
            with self._engine.lock:
                self._projects, self._stamps = self._projects | {project}, None
        self.take_saved_policy()
        return self._under_last_policy(raw)

    def _under_last_policy(self, raw: bytes) -> Decision:
        if not self._engine.applied:
            return unjudged(Error("unavailable", f"There is no policy. {self._refusal}"), *names_in(raw))
        return self._engine.decide(raw)

    async def check_all(self, events: Sequence[Checkable]) -> list[Decision]:
        """They share one look at the policy's files, and one write to the disk."""

        def decided_together() -> list[Decision]:
            self.take_saved_policy()
            with self._engine.one_commit():
                return [self._decided_now(event) for event in events]

        return await asyncio.to_thread(decided_together)

    def _decided_now(self, event: Checkable) -> Decision:
        raw = serialise(event)
        return raw if isinstance(raw, Decision) else self._masked.decide_by(self._under_last_policy, raw)

    async def decide_async(self, raw: bytes) -> Decision:
        return await asyncio.to_thread(self.decide, raw)

    async def answer_async(self, asked: Decision, timeout: float) -> Decision | None:
        future, is_unknown = self._engine.asks.final(asked)
        if is_unknown:  # it was asked, and perhaps answered, before the engine last started
            await asyncio.to_thread(self._look_back, asked.session or "")
        return await awaited_within(future, timeout)

    def _look_back(self, session: str) -> None:
        earlier = OpenAsks()
        for record in self._recent(session):
            follow(earlier, record)
        self._engine.asks.take_in(earlier)

    def _recent(self, session: str) -> list[Record]:
        key = session.encode(errors="replace")
        newest = self._engine.journal(newest=2).read("decisions", 0, self._engine.doubt)
        return [each for each in chain((pair[1] for pair in self._engine.trimmed_asks(0)), newest) if each.key == key]

    def obstacle(self) -> object:
        return None if self._engine.applied else self._refusal

    def policies(self) -> list[Applied]:
        self.take_saved_policy()
        return self._engine.applied

    def apply(self, policy: Policy, origin: Origin) -> tuple[int, Changes | None]:
        raise Refused(409, "changed", f"This engine takes its policy from {self._policy_file}. Save it there.")

    def refusal(self) -> str | None:
        self.take_saved_policy()
        return self._refusal or None

    def shadows(self) -> dict[str, TriedCandidate]:
        return {}

    def overrides(self) -> list[Record]:
        return self._engine.overrides

    def order(self, value: bytes) -> tuple[int, list[int]]:
        return self._engine.adopt(value), []

    def create_replies(self, name: str) -> str:
        raise Refused(400, "invalid_request", "The local engine has no topics.")

    def forwarders(self) -> dict[str, dict[int, LogPosition]]:
        path = self._engine.folder / _FORWARDERS
        try:
            return msgspec.json.decode(path.read_bytes(), type=_ForwarderPositions).positions if path.exists() else {}
        except (msgspec.MsgspecError, ValueError):
            aside = path.rename(self._engine.notices.place_aside(path))
            lost = "Until each forwarder runs again, `stoplog trim` does not wait for it."
            self._engine.notices.report(f"{path} was damaged, and is kept as {aside}. {lost}", is_loss=True)
            return {}

    def note_forwarded(self, name: str, positions: dict[int, LogPosition]) -> None:
        with self._engine.lock:
            noted = _ForwarderPositions(1, self.forwarders() | {name: positions})
            replace_file(self._engine.folder / _FORWARDERS, msgspec.json.encode(noted))

    def heads(self) -> list[tuple[bytes, bytes]]:
        return self._engine.heads()

    def trim(self, cuts: dict[int, LogPosition]) -> None:
        self._engine.trim(min(cuts[0]))  # an event and its decision have the same offset here

    def source(self) -> "_EngineSource":
        self.take_saved_policy()
        return _EngineSource(self._engine)

    def follow(self, since: int, positions: dict[int, LogPosition]) -> "_EngineFollower":
        return _EngineFollower(self._engine, since, positions.get(0, (0, 0))[0])


class _EngineSource(LiveSource):
    def __init__(self, engine: Engine) -> None:
        with engine.lock:
            self._journal, self._doubt, ends = engine.journal(), engine.doubt, engine.ends()
        starts = {topic: {0: self._journal.start(topic, 0)} for topic in ends}
        super().__init__(Extent(self._journal.topic_id, starts, {topic: {0: end} for topic, end in ends.items()}))

    def between(self, topic: Topic, partition: int, start: int, end: int) -> Iterator[Record]:
        return takewhile(lambda record: record.offset < end, self._journal.stored(topic, 0, self._doubt, start))


class _EngineFollower:
    def __init__(self, engine: Engine, since: int, start: int) -> None:
        self._engine, self._new, self.is_behind = engine, deque[tuple[Record, Record]](), True
        with engine.lock:
            rest = range(start, engine.ends()["events"])
            logged = decided(_EngineSource(engine).narrowed(0, rest, rest), 0)
            self._old = (pair for pair in chain(engine.trimmed_asks(start), logged) if pair[0].time >= since)
            engine.listeners.append(self._new)

    def look_ahead(self) -> None:
        self.is_behind = True

    def overrides(self) -> list[Record]:
        return self._engine.overrides

    def take(self) -> list[tuple[Record, Record]]:
        if self.is_behind and (taken := list(islice(self._old, 500))):
            return taken
        if not self._new and not self.is_behind:
            time.sleep(0.05)
        self.is_behind = False
        return [self._new.popleft() for _ in range(len(self._new))]

    def policies(self) -> list[Applied]:
        return self._engine.applied

    def close(self) -> None:
        with self._engine.lock:
            self._engine.listeners = [each for each in self._engine.listeners if each is not self._new]
