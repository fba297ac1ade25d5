"""Taking erased sessions out of the index, and out of its files."""

from stoplog.gateway.index.asks import AskIndex
from stoplog.gateway.index.database import Database
from stoplog.gateway.index.meter import Meter
from stoplog.kernel.erasures import Erasures

_EVERY_NAME = "select session from sessions union select session from decisions union select session from spenders"
_COVERED = "session = ? and part = ? and event_offset <= ?"


def erase(database: Database, asks: AskIndex, meter: Meter, erasures: Erasures) -> None:
    """Does nothing if the index has had these orders. Totals across sessions stay."""
    db = database.db
    with database.lock:
        if db.execute("select read from erased").fetchone()[0] >= erasures.read:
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
            db.execute("update erased set read = ?", [erasures.read])
        db.execute("pragma wal_checkpoint(truncate)")
        asks.load()
