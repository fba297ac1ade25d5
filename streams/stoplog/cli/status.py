"""`stoplog status`."""

from typing import Annotated, Any

from typer import Option, Typer

from stoplog.cli.options import JsonOption
from stoplog.cli.printing import emit, say, show, table
from stoplog.cli.where import Where, located
from stoplog.host.clock import wall_clock
from stoplog.records.clock import DAY
from stoplog.text.display import counted

commands = Typer()


@commands.command()
@located
def status(
    where: Where,
    limit: Annotated[int, Option(min=1, max=1_000, metavar="N", help="Show so many rows of each table.")] = 8,
    json: JsonOption = False,
) -> None:
    """Show today's calls, stops and spend by agent and project, and the rules that stop most."""
    with where.api(wall_clock() // DAY * DAY, lambda seen: bool(seen.decision.hits), meters=True) as api:
        today = api.get("overview", limit=limit)
    if today["behind"]:
        say(f"These figures may be too low, because the gateway has not read the whole log: {today['behind']}")
    if json:
        return emit(today)
    total = today["total"]
    stops = f"{total['asks']:,} asked, {total['denials']:,} denied"
    show(f"{today['day']} (UTC): {counted(total['calls'], 'tool call')}, {stops}, {_spent(total)} spent.")
    show(f"{counted(today['held'], 'call')} waiting for approval.")
    for halt in today["halts"]:
        show(f"Halted by {halt['id']}: {halt['about']}. {halt['reason']}")
    for name in ("agent", "project"):
        if any(row["name"] for row in today[f"{name}s"]):
            show()
            rows = ((r["name"] or "-", r["calls"], r["asks"], r["denials"], _spent(r)) for r in today[f"{name}s"])
            table([(name, "calls", "asked", "denied", "spent"), *rows])
    if today["rules"]:
        show()
        table([("rule", "asked", "denied"), *((row["name"], row["asks"], row["denials"]) for row in today["rules"])])
    return None


def _spent(row: dict[str, Any]) -> str:
    return f"${row['usd']:,.2f}" + " + unpriced" * bool(row["unpriced"])
