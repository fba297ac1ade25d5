"""`erase --check`."""

from pathlib import Path

from stoplog.cli.printing import emit, say, show, table
from stoplog.cli.where import Where
from stoplog.history.log.archive import Archive
from stoplog.history.removal.leftovers import Leftover, in_files, in_log, in_other_topics
from stoplog.hooks.engines import LocalEngine
from stoplog.host import places

_NOT_SEARCHED = (
    "Not searched: other archives; the disks of other machines, where a worker keeps a copy of the budgets until it "
    "restarts; and whatever a forwarder, a webhook or a runtime's own transcript has received."
)


def check(where: Where, name: str, archive: Path | None, archive_only: bool, as_json: bool) -> None:
    found, gateway = list[Leftover](), None if archive_only else where.gateway()
    if not archive_only:
        is_local = isinstance(gateway, LocalEngine)
        trimmed = "until `stoplog export` and `stoplog trim` have run, and Kafka has deleted the file"
        found += in_log(where.live_source(), name, "the engine's log" if is_local else "the topics", trimmed)
        found += in_other_topics(where.connection, name) if gateway is None else ()
        found += in_files([Path(places.state())], name)
        if gateway is not None and not is_local:
            say("Through a gateway, the changelogs and the reply and shadow topics cannot be searched. Give --brokers.")
    if archive is not None:
        found += in_log(Archive(archive), name, str(archive), f"until `stoplog erase --archive {archive}` has run")
    for each in found if as_json else ():
        emit(each)
    if found and not as_json:
        table([(each.count, each.store, each.what, each.until) for each in found])
    elif not as_json:
        show("Nothing is left in the stores that were searched.")
    say(_NOT_SEARCHED)
