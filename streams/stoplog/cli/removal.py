"""`erase` and `trim`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Exit, Option, Typer

from stoplog.cli.options import Jobs, JsonOption, OfSession, OfUser, Yes, clock_of, confirmed
from stoplog.cli.overrides import require_adoption
from stoplog.cli.printing import Progress, announce, emit, say, table
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import shown
from stoplog.hooks.engines import LocalEngine
from stoplog.host.files import InputError
from stoplog.host.login import login_name
from stoplog.records.limits import NOTE_CHARACTERS
from stoplog.records.log import LogPosition
from stoplog.text.display import counted

if TYPE_CHECKING:
    from stoplog.history.log.archive import Archive
    from stoplog.history.log.source import Source
    from stoplog.history.removal.finding import FoundSession, Search

commands = Typer()

_LISTED = 40
_LEFT_IN_KAFKA = """No command shows these sessions any more, and the workers have deleted their state.
Their bytes are still in:
  the events, decisions and shadow topics, until you run `stoplog export` and `stoplog trim` and Kafka deletes the file;
  the sessions changelog, until Kafka compacts it, {changelog};
  any reply topic, until Kafka deletes them, {replies};
  the disk of a worker, gateway, shadow or forwarder that is not running, until it runs again;"""
_LEFT_ON_A_LAPTOP = "The engine has deleted them from its log, its state and its index. They are still in:"
_LEFT_ELSEWHERE = """  any other archive, until `stoplog erase --archive DIR` fetches this order for it;
  whatever a forwarder, a webhook or a runtime's own transcript has received.
To list what is left, run the same command with --check."""


@commands.command()
@located
def erase(
    where: Where,
    user: OfUser = None,
    session: OfSession = None,
    reason: Annotated[str, Option(metavar="TEXT", help="Why. It is kept for ever, so do not name the user.")] = "",
    archive: Annotated[Path | None, Option(metavar="DIR", help="Also take what is erased out of this export.")] = None,
    archive_only: Annotated[
        bool, Option("--archive-only", help="Record the order in the archive, whose log no longer exists.")
    ] = False,
    check: Annotated[bool, Option("--check", help="Erase nothing, and list where the name is still stored.")] = False,
    yes: Yes = False,
    json: JsonOption = False,
) -> None:
    """Erase a user's sessions, or one session, for good. With --archive alone, apply earlier orders to an export."""
    from stoplog.history.log.archive import Archive
    from stoplog.history.removal import archives

    is_named = user is not None or session is not None
    if user is not None and session is not None:
        raise InputError("Give --user or --session, not both.")
    if check:
        from stoplog.cli import leftovers

        if not (name := user or session):
            raise InputError("--check needs --user or --session.")
        return leftovers.check(where, name, archive, archive_only and archive is not None, json)
    if not (is_named or archive):
        raise InputError("Give --user or --session, or --archive to apply earlier orders to an export.")
    if archive_only and not (is_named and archive):
        raise InputError("--archive-only needs --archive, and --user or --session.")
    if len(reason) > NOTE_CHARACTERS:
        raise InputError(f"A reason may have at most {NOTE_CHARACTERS:,} characters.")
    copy = Archive(archive) if archive else None
    needs_log = is_named or copy is None or not copy.erasures.sessions
    has_log = not archive_only and (needs_log or where.is_named or where.gateway() is not None)
    done: dict[str, Any] = {"orders": [], "sessions": 0, "events": 0}
    if is_named and copy is not None and archive_only:
        done = _order_in_archive(copy, user, session, reason, yes)
    elif is_named:
        done = _order(where, copy, user, session, reason, yes)
    if copy is not None:
        if has_log and not copy.manifest.is_closed:
            archives.take_orders(copy.folder, _log_of(where, copy))
        if not Archive(copy.folder).erasures.sessions:
            raise InputError(f"No erasure has been ordered, so {archive} is left as it is. Give --user or --session.")
        if not (has_log or copy.manifest.is_closed):
            say("Only the archive's own orders are applied. To fetch newer ones, give --brokers, --url or --local.")
        with Progress("Rewritten") as progress:
            done["archived_events"] = archives.rewrite(copy.folder, progress)
    _report(done, archive, json)
    if is_named and has_log:
        say(_LEFT_ON_A_LAPTOP if isinstance(where.gateway(), LocalEngine) else _left_in_kafka(where))
        say(_LEFT_ELSEWHERE)
    return None


def _left_in_kafka(where: Where) -> str:
    from stoplog.history.removal.leftovers import stay_in
    from stoplog.kafka.topics import Topics

    changelog, replies = (f"within {each} unless its settings differ" for each in ("2 days", "2 hours"))
    if where.gateway() is None:
        topics = Topics(connection := where.connection)
        changelog = stay_in(topics, [connection.changelog("sessions")])
        if names := [name for name in topics.cluster.topics if name.startswith(connection.replies)]:
            replies = stay_in(topics, names)
    return _LEFT_IN_KAFKA.format(changelog=changelog, replies=replies)


def _log_of(where: Where, archive: "Archive | None") -> "Source":
    log = where.live_source()
    if archive is not None and archive.topic_id != log.topic_id:
        raise InputError(f"{archive.folder} is the archive of another log. If that one is gone, give --archive-only.")
    return log


def _order(
    where: Where, archive: "Archive | None", user: str | None, session: str | None, reason: str, yes: bool
) -> dict[str, Any]:
    """Events go on coming, so it looks again after asking, and once more after the workers have adopted the orders."""
    from stoplog.history.removal.finding import Search, batches, spellings
    from stoplog.kernel.erasures import hashed

    log, done = _log_of(where, archive), dict[str, Any](orders=[], sessions=0, events=0)
    with Progress("Searched") as progress, where.api() as api:
        search = Search(user, session, log.erasures, progress)
        for name in api.get("erasures/sessions", user=user, session=session)["sessions"]:
            search.include(name, log)
        for source in filter(None, (archive, log)):
            search.read(source)
    if archive is None and user is not None and any(log.start("events", each) for each in range(log.partitions)):
        say("The log has been trimmed. To find all of this user's older sessions, give its archive with --archive.")
    _ask(search, user, session, yes)
    search.read(where.live_source())
    erased = {each.key.decode(errors="replace") for each in search.found} | ({session} if session else set())
    with where.api() as api:

        def order(found: "list[FoundSession]", keeps_state: bool) -> None:
            for sessions in batches(found):
                wanted = {"reason": reason, "sessions": msgspec.to_builtins(sessions), "keeps_state": keeps_state}
                made = api.post("erasures", wanted)
                done["orders"].append(made["id"])
                done["sessions"] += 0 if keeps_state else len(sessions)
                done["events"] += sum(each.events for each in sessions)
                if made["unadopted"]:
                    say("The erasure is not finished. Run this command again once the workers are up.")
                require_adoption(made)

        order([each for each in search.found if not each.is_remainder], False)
        order([each for each in search.found if each.is_remainder], True)
        # Without a user too, since an earlier run may have ended before the workers had adopted its order.
        people: list[str | None] = [hashed(each.encode(errors="replace")) for each in spellings(user)]
        for person in people or [None] * (not done["orders"]):
            require_adoption(api.post("erasures", {"reason": reason, "sessions": [], "person": person}))
        log = where.live_source()
        search.ordered(log.erasures)
        search.read(log)
        order(search.found, True)
    _erase_points(erased)
    return done


def _erase_points(sessions: set[str]) -> None:
    """Those on this machine. In the log, a session's name starts with that of its hook's token."""
    from stoplog.saving.store import PointStore

    names, store = sessions | {each.partition(":")[2] for each in sessions}, PointStore()
    if Path(store.folder).exists():
        with store.locked(60):
            if count := store.remove(lambda point: point.session in names):
                say(f"Erased {counted(count, 'save point')} on this machine.")


def _order_in_archive(
    archive: "Archive", user: str | None, session: str | None, reason: str, yes: bool
) -> dict[str, Any]:
    from stoplog.history.removal import archives
    from stoplog.history.removal.finding import Search, batches
    from stoplog.records.overrides import Erasure

    with Progress("Searched") as progress:
        search = Search(user, session, archive.erasures, progress)
        search.read(archive)
    _ask(search, user, session, yes)
    orders = [Erasure(v=1, by=login_name(), reason=reason, sessions=tuple(each)) for each in batches(search.found)]
    archives.record_orders(archive.folder, orders)
    return {"orders": [], "sessions": len(search.found), "events": sum(each.events for each in search.found)}


def _ask(search: "Search", user: str | None, session: str | None, yes: bool) -> None:
    found = search.found
    if not (search.has_matched or found):
        what = f"no session of the user `{shown(user)}`" if session is None else f"no session `{shown(session)}`"
        raise InputError(
            f"Nothing was erased: there is {what}. Check the spelling. If the events have been trimmed from the "
            "log, give the archive that holds them with --archive."
        )
    if found:
        for each in found[:_LISTED]:
            name = shown(each.key.decode(errors="replace"), 256)
            say(f"  {name}  {counted(each.events, 'event')}{f', the last at {each.latest[:19]}' * bool(each.latest)}")
        if len(found) > _LISTED:
            say(f"  … and {len(found) - _LISTED:,} more.")
        amount = f"{counted(sum(each.events for each in found), 'event')} of {counted(len(found), 'session')}"
        confirmed(f"Erase {amount}? It cannot be undone.", yes)


def _report(done: dict[str, Any], archive: Path | None, as_json: bool) -> None:
    lines = []
    if done["events"] or done["sessions"]:
        orders = f", by {', '.join(done['orders'])}" * bool(done["orders"])
        lines.append(f"Erased {counted(done['events'], 'event')} of {counted(done['sessions'], 'session')}{orders}.")
    if archive is not None:
        lines.append(f"Took {counted(done['archived_events'], 'event')} out of {archive}.")
    announce(as_json, done, " ".join(lines) or "No event was left to erase.")


@commands.command()
@located
def trim(
    where: Where,
    archive: Annotated[Path, Option(metavar="DIR", help="The export that keeps what is deleted.")],
    until: Annotated[str | None, Option(metavar="TIME", help="Keep the events since this time, such as 32d.")] = None,
    ignore_forwarder: Annotated[
        list[str] | None, Option(metavar="NAME", help="Do not wait for this forwarder, because it no longer runs.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show how far it would go.")] = False,
    yes: Yes = False,
    jobs: Jobs = None,
    json: JsonOption = False,
) -> None:
    """Delete the beginning of the events and decisions, as far as an archive holds them and audits."""
    from stoplog.history.audit.whole import audit
    from stoplog.history.log.archive import Archive
    from stoplog.history.log.parallel import cores
    from stoplog.history.log.source import total_size
    from stoplog.history.removal import trimming

    kept_from, copy, log = clock_of(until, "--until"), Archive(archive), where.live_source()
    trimming.check_fit(log, copy)
    with Progress("Audited", total_size(copy)) as progress:
        if not audit(copy, [], jobs or cores(), progress).is_sound:
            say(f"Nothing was trimmed: {archive} does not audit. `stoplog audit --archive {archive}` says why.")
            raise Exit(1)
    with where.api() as api, Progress("Compared") as progress:
        known = msgspec.convert(api.get("forwarders")["forwarders"], dict[str, dict[int, LogPosition]], str_keys=True)
        forwarders = {name: reached for name, reached in known.items() if name not in (ignore_forwarder or ())}
        cuts = trimming.cuts(log, copy, forwarders, kept_from, progress)
        for cut in cuts if json else ():
            emit({"type": "cut"} | cut._asdict())
        if not json:
            rows = [(each.partition, each.deleted, each.left, each.held_by if each.left else "") for each in cuts]
            table([("partition", "to delete", "to keep", "they stay because"), *rows])
        deleted = sum(each.deleted for each in cuts)
        if dry_run:
            return
        if deleted:  # nothing is lost, so a schedule need not say yes
            confirmed(f"Delete {counted(deleted, 'event')}, which {archive} holds?", yes or not sys.stdin.isatty())
        positions = {each.partition: each.position for each in cuts}
        proofs = {partition: trimming.proof_of(log, partition, cut) for partition, cut in positions.items()}
        api.post("trim", {"cuts": positions, "proofs": proofs, "ignored_forwarders": ignore_forwarder})
    announce(json, {"type": "summary", "deleted": deleted}, f"Deleted {counted(deleted, 'event')} from the log.")
