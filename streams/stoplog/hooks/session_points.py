"""The save points of one session's calls, and what its user and its model are told after a loss."""

import json
import os
from typing import Any

from stoplog.calls.patches import patched_paths
from stoplog.calls.tools import TOOLS
from stoplog.detectors.secrets.finder import mask_secrets
from stoplog.hooks.looking import looked_at
from stoplog.hooks.notes import Notes
from stoplog.saving.points import SavePoint
from stoplog.saving.saver import Saver
from stoplog.saving.store import PointStore
from stoplog.saving.wording import notice_of

_MOST_OWN, _SUMMARY = 5_000, 200


class SessionPoints:
    """For one step. Without a `saver` it only looks at the disk."""

    def __init__(self, saver: Saver | None, notes: Notes, session: str, agent: str = "", step: str = "") -> None:
        self._saver, self._saves = saver or Saver(PointStore()), saver is not None
        self._notes, self._session, self._agent, self.step = notes, session, agent, step
        self.notice: str | None = None

    def before(
        self, call: str, tool: str, args: dict[str, Any], cwd: str | None, subagent: str | None
    ) -> dict[str, Any]:
        """The fields that its event gains. A second point for the same step takes the place of the first."""
        if not isinstance(cwd, str) or not os.path.isabs(cwd) or "\0" in cwd:
            return {}
        point = SavePoint(
            id=self.step[:10],
            session=self._session,
            agent=self._agent,
            call=call,
            summary=_summary(tool, args),
            cwd=cwd,
        )
        fields = looked_at(tool, args, cwd, self._saver, point if self._saves else None)
        if point.roots:
            self._notes.put(f"point-{call}", {"point": point.id, "call": call, "subagent": subagent})
        return fields

    def cancel(self, call: str) -> None:
        if note := self._notes.take(f"point-{call}"):
            self._saver.cancel(note["point"])

    def after(self, call: str, tells: bool = True) -> None:
        if (note := self._notes.get(f"point-{call}")) is None:
            return
        own = dict(known := self._notes.get("own") or {})
        point = self._saver.finish(note["point"], own)
        self._notes.take(f"point-{call}")
        if own != known:
            self._notes.put("own", dict(list(own.items())[-_MOST_OWN:]))
        if point is not None and point.lost and tells:
            self.notice = notice_of(point)

    def end_turn(self) -> None:
        """An interrupted call has no result. A subagent's may outlast the turn."""
        for note in self._notes.starting("point-"):
            if not note["subagent"]:
                self.after(note["call"], tells=False)


def _summary(tool: str, args: dict[str, Any]) -> str:
    known = TOOLS.get(tool)
    subject = known.subject_in(args) if known else args
    if known and known.does == "patch" and isinstance(subject, str):
        subject = " ".join(patched_paths(subject))
    text = subject if isinstance(subject, str) else json.dumps(subject, ensure_ascii=False)
    return mask_secrets((text if known and known.does == "run" else f"{tool} {text}")[: 20 * _SUMMARY])[:_SUMMARY]
