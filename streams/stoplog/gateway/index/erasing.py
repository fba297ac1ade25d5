"""Taking erased sessions out of the index, and out of its files."""

import sqlite3

from stoplog.gateway.index.asks import AskIndex
from stoplog.gateway.index.database import Database
from stoplog.gateway.index.meter import Meter
from stoplog.kernel.erasures import Erasures, hashed, is_persons

_EVERY_NAME = "select session from sessions union select session from decisions union select session from spenders"
_COVERED = "session = ? and part = ? and event_offset <= ?"


def erase(database: Database, asks: AskIndex, meter: Meter, erasures: Erasures) -> None:
    """Does nothing if the index has had these orders. A workspace's totals stay."""
    db = database.db
    with database.lock:
        if (read := db.execute("select read from erased").fetchone()[0]) >= erasures.read:
            return
        with db:
            db.execute("create temp table if not exists gone (id integer primary key)")
            erased = [(row[0], *place) for row in db.execute(_EVERY_NAME) for place in erasures.places(row[0].encode())]
            for name, partition, last in erased:
                db.execute(f"insert into gone select id from decisions where {_COVERED}", [name, partition, last])
                for table in ("decisions", "asks"):
                    db.execute(f"delete from {table} where {_COVERED}", [name, partition, last])
                if not db.execute("select 1 from decisions where session = ? and seq", [name]).fetchone():
                    meter.erase(name)
                    db.execute("delete from sessions where session = ?", [name])
            db.execute("delete from hits where id in gone")
            db.execute("drop table gone")
            if people := erasures.people(read, erasures.read):
                _erase_names(db, people)
            db.execute("update erased set read = ?", [erasures.read])
        db.execute("pragma wal_checkpoint(truncate)")
        asks.load()


def _erase_names(db: sqlite3.Connection, people: set[str]) -> None:
    """What they spent is counted under no user from here on."""
    db.create_function("is_erased", 1, lambda name: name is not None and hashed(name.encode()) in people)
    db.create_function("is_their_account", 1, lambda key: is_persons(key, people))
    db.execute(
        "insert into spend select day, workspace, '', agent, cost, tokens, unpriced from spend where is_erased(user) "
        "on conflict do update set cost = cost + excluded.cost, tokens = tokens + excluded.tokens, "
        "unpriced = unpriced or excluded.unpriced"
    )
    db.execute("delete from spend where is_erased(user)")
    db.execute("delete from totals where is_their_account(key)")
    db.execute("update or replace spenders set user = '', labels = null, seen = 0 where is_erased(user)")
