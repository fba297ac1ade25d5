"""The index's SQLite file. It can be deleted at any time that no server has it open, and is then built again."""

import fcntl
import logging
import os
import sqlite3
import threading
from itertools import count
from pathlib import Path
from typing import Any

from stoplog.kernel.rows import HEAD, SHARE, part
from stoplog.kernel.session import Session
from stoplog.records.clock import HOUR
from stoplog.storage.cache import CachedRows

VERSION = 3

IndexRow = dict[str, Any]

_TABLES = """
create table positions (part integer primary key, event, decision);
create table decisions (
    id integer primary key, part, event_offset, decision_offset, clock, session, event, seq, time, type,
    workspace, agent, user, tool, action, verdict, reason, hits, shadow_verdict, overrides, resolves, folded
);
create index by_session on decisions (session);
create index by_workspace on decisions (workspace) where workspace is not null;
create index by_agent on decisions (agent) where agent is not null;
create index by_user on decisions (user) where user is not null;
create index by_tool on decisions (tool) where tool is not null;
create index stopped on decisions (verdict) where verdict != 'allow';
create table minutes (minute integer primary key, first, last);
create table hits (rule, id, verdict, primary key (rule, id)) without rowid;
create table hit_counts (
    day, workspace, rule, kind, mode, verdict, count, primary key (day, workspace, rule, kind, mode, verdict)
);
create table sessions (session primary key, workspace, agent, user, api_key, model, seen, ends);
create index by_seen on sessions (seen);
create table asks (id integer primary key, time, session, event, decision, subject, part, event_offset);
create table spend (
    day, workspace, user, agent, cost real, tokens real, unpriced, primary key (day, workspace, user, agent)
);
create table erased (read);
insert into erased values (0);
"""
# What format 1 lacked. No table holds a verdict of a budget, or anything else that a new policy would make untrue.
# A spender has acted in a session. `tool`, `labels` and `hits` are those of their latest action, under `policy`.
_SINCE_FORMAT_1 = """
alter table decisions add project;
alter table sessions add attached default '[]';
alter table sessions add project;
create index by_project on decisions (project) where project is not null;
create table spenders (
    session, workspace, agent, user, api_key, subagent, seen, ends, tool, labels, hits, policy,
    primary key (session, workspace, agent, user, api_key, subagent)
);
create table activity (
    hour, workspace, agent, project, calls, asks, denials, cost real, tokens real, unpriced,
    primary key (hour, workspace, agent, project)
);
create table totals (
    key blob primary key, session, ends, cost real, tokens real, estimate real, unpriced
) without rowid;
create index totals_by_session on totals (session) where session is not null;
create table calls (session, call, highest, primary key (session, call)) without rowid;
"""
_OLD_SUBJECT = ", ".join(f"coalesce(json_extract(cast(subject as text), '$[{index}]'), '')" for index in range(4))
_FROM_FORMAT_1 = f"""
insert into spenders (session, workspace, agent, user, api_key, subagent, seen, ends)
    select session, coalesce(workspace, ''), coalesce(agent, ''), coalesce(user, ''), coalesce(api_key, ''), '',
    seen, ends from sessions;
insert or ignore into spenders (session, workspace, agent, user, api_key, subagent, seen, ends)
    select session, {_OLD_SUBJECT}, subagent, 0, ends from old_spenders;
drop table old_spenders;
insert into activity select clock / {HOUR}, coalesce(workspace, ''), coalesce(agent, ''), '', sum(type = 'tool_call'),
    sum(verdict = 'ask'), sum(verdict = 'deny'), 0, 0, 0 from decisions where type != 'approval' group by 1, 2, 3;
"""

log = logging.getLogger("stoplog")


class Database:
    """One thread writes, and any may ask. Each holds `lock`. With no folder, it ends with the process."""

    def __init__(self, folder: Path | None) -> None:
        self.lock = threading.RLock()
        self._claim: int | None = None
        try:
            path = self._claimed(folder) if folder else None
        except OSError as error:
            log.warning("The index cannot be kept in %s (%s), so each start builds it anew.", folder, error.strerror)
            path = None
        self._path = path
        try:
            self.db = _opened(path)
        except sqlite3.OperationalError:  # such as a full disk, which says nothing against the file
            self._release()
            raise
        except sqlite3.DatabaseError:
            self.db = sqlite3.connect("")
            self.empty()

    def empty(self) -> None:
        """For a file that is damaged, or of another format."""
        log.warning("The index cannot be read, so it is built again from the log.")
        self.db.close()
        for each in self._path.parent.glob(f"{self._path.name}*") if self._path else ():
            each.unlink()
        self.db = _opened(self._path)

    def _claimed(self, folder: Path) -> Path:
        """Two servers on one machine each take a file of their own."""
        folder.mkdir(0o700, parents=True, exist_ok=True)  # it holds the held calls unmasked
        for number in count():
            claim = os.open(folder / f"{number}.lock", os.O_CREAT | os.O_RDWR, 0o600)
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(claim)
            else:
                self._claim = claim
                break
        return folder / f"{number}.sqlite"

    def rows(self, query: str, values: Any = ()) -> list[IndexRow]:
        with self.lock:
            cursor = self.db.execute(query, values)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def close(self) -> None:
        with self.lock:
            self.db.close()
        self._release()

    def _release(self) -> None:
        if self._claim is not None:
            os.close(self._claim)


def session_key(session: str, subagent: str = "") -> bytes:
    """In `totals`, beside the keys of the ledger's accounts."""
    return HEAD + part(session) + part(subagent)


def _migrate(db: sqlite3.Connection) -> None:
    """From format 1. The log may no longer hold the events, so the totals come from that format's own rows."""
    db.executescript(f"begin; alter table spenders rename to old_spenders; {_SINCE_FORMAT_1} {_FROM_FORMAT_1}")
    rows = CachedRows(
        lambda key: (db.execute("select value from kernel where key = ?", [key]).fetchone() or [None])[0], 0
    )
    add = "insert into totals values (?, ?, ?, ?, ?, 0, ?)"
    for (key,) in db.execute("select key from kernel where key between ? and ?", [SHARE, SHARE + b"\xff"]):
        share = rows.get(key)
        amounts = (float(share.sums.get(name, 0)) for name in ("cost", "tokens"))
        db.execute(add, [key, None, share.sweep_at, *amounts, "unpriced" in share.peaks])
    for (name,) in db.execute("select session from sessions"):
        session = Session(rows, part(name))
        spend = session.spend
        db.execute(add, [session_key(name), name, None, float(spend.cost), float(spend.tokens), spend.unpriced])
        for subagent, cost in session.subagent_costs().items():
            db.execute(add, [session_key(name, subagent), name, None, float(cost), 0, False])
        rows.cut()
    db.execute("drop table kernel")
    db.execute(f"pragma user_version = {VERSION}")
    db.commit()


def _opened(path: Path | None) -> sqlite3.Connection:
    db = sqlite3.connect(path or "", check_same_thread=False)
    try:
        db.executescript("pragma journal_mode = wal; pragma synchronous = normal; pragma cache_size = -32768")
        db.execute("pragma secure_delete = on")  # or a row that was replaced would outlast its erasure
        if not (version := db.execute("pragma user_version").fetchone()[0]):
            db.executescript(f"begin; {_TABLES} {_SINCE_FORMAT_1} pragma user_version = {VERSION}; commit")
        elif version == 1:
            _migrate(db)
        elif version != VERSION:
            raise sqlite3.DatabaseError(f"it has format {version}")
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db
