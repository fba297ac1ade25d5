"""`explain`."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from typer import Argument, Option, Typer

from stoplog.cli.options import ArchiveOption, JsonOption
from stoplog.cli.printing import Progress, emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.history.views.showing import shown
from stoplog.text.display import counted

if TYPE_CHECKING:
    from stoplog.history.views.explain import Explanation

commands = Typer()


@commands.command()
@located
def explain(
    where: Where,
    session: Annotated[str, Argument(metavar="SESSION")],
    event: Annotated[str | None, Option(metavar="ID", help="Show what every rule made of this event.")] = None,
    archive: ArchiveOption = None,
    json: JsonOption = False,
) -> None:
    """Show a session's timeline, spend and state."""
    from stoplog.history.views import explain

    if archive is None and (remote := where.remote()):
        found = msgspec.convert(remote.get("explain", session=session, event=event), explain.Explanation)
    else:
        with Progress("Searched") as progress:
            found = explain.explain(where.source(archive), session, event, progress)
    if json:
        for line in (*found.steps, *found.rules, *([{"type": "facts", "facts": found.facts}] * bool(found.facts))):
            emit(line)
        for read in found.reads:
            emit({"type": "read"} | read)
        for last in filter(None, (found.whole, found.state)):
            emit(last)
    else:
        _show_explanation(found, event is not None)


def _called(read: dict[str, Any]) -> str:
    return f"{read['memory']}({'' if read['key'] is None else shown(read['key'], 60)})"


def _show_explanation(found: "Explanation", of_an_event: bool) -> None:
    for step in found.steps[-6:] if of_an_event else found.steps:
        when = str(step.time or "")[:19].replace("T", " ")
        seq = "again" if step.resend else step.seq or "-"
        show(f"{seq!s:>5}  {when:19}  {step.verdict:5}  {shown(step.event, 256)}  {step.action}", step.verdict)
        if step.reason:
            show(f"{'':35}{shown(step.reason, 400)}")
        if step.overrides:
            show(f"{'':35}Changed by {', '.join(step.overrides)}.")
    if found.whole:
        show()
        rewritten = {"rewritten to": found.whole.decision.get("obligations")}
        for name, value in (found.whole.event | rewritten).items():
            if value is not None and name not in ("id", "session", "time"):
                show(f"{name}: {value if isinstance(value, str) else msgspec.json.encode(value).decode()}")
    if found.rules:
        show()
        rows = [(r.result, r.rule + " (shadow)" * (r.mode == "shadow"), shown(r.why, 400)) for r in found.rules]
        table(rows, coloured=0)
    state = found.state
    lines = {
        **state.subject,
        "attached": ", ".join(state.attached),
        "activity": f"{counted(state.turns, 'turn')}, {counted(state.tool_calls, 'tool call')} that ran",
        "spend": f"${state.cost_usd:,.4f}, {counted(state.tokens, 'token')}{', some unpriced' * state.unpriced_usage}",
        "held calls": ", ".join(state.held_calls),
        **{f"fact {name}": msgspec.json.encode(value).decode() for name, value in (found.facts or {}).items()},
        **{f"read {_called(read)}": shown(read["value"], 400) for read in found.reads},
        **{f"memory {_called(entry)}": shown(entry["value"], 100) for entry in state.memory},
        **{f"rule {name}": shown(value, 100) for name, value in state.rules.items()},
    }
    show()
    table([line for line in lines.items() if line[1]])
    if any(not step.recomputed and step.verdict != "pending" for step in found.steps):
        say("Some decisions could not be recomputed, so the state may be wrong. `stoplog audit` says why.")
