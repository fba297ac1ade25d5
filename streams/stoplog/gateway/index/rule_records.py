"""Each rule's record: what it stopped, how people answered its asks, and what it would have done in shadow."""

import re
from collections import defaultdict
from collections.abc import Callable
from statistics import median
from typing import Any

from stoplog.gateway.index.database import IndexRow
from stoplog.records.clock import SECOND

# As on the overview, a rule has stopped an action only if its own verdict was the one that counted.
_STOPPED = "hits.verdict = '{0}' and decisions.verdict = '{0}' and type is not 'approval'"
_IN_SHADOW = """case when hits.verdict = 'shadow' and type is not 'approval' then exists (
    select 1 from json_each(decisions.hits) hit where json_extract(hit.value, '$.rule') = rule
    and json_extract(hit.value, '$.verdict') = '{0}') else 0 end"""
_SUMS = ", ".join(
    f"sum({condition.format(verdict)}) {prefix}{verdict}"
    for prefix, condition in (("", _STOPPED), ("shadow_", _IN_SHADOW))
    for verdict in ("ask", "deny")
)
_ANSWER = """select min(later.id) from decisions later where later.session = decisions.session
    and later.id > decisions.id and later.resolves = decisions.event and later.verdict != 'ask'"""
_DEED = re.compile(r" (approved|refused|withdrawn)\b")  # in an answer's summary


def rule_records(rows: Callable[[str, Any], list[IndexRow]], source: str, values: dict[str, Any]) -> list[IndexRow]:
    """`source` joins hits to their decisions, and ends with its conditions. Whatever stopped most comes first."""
    ranked = "order by ask + deny desc, shadow_ask + shadow_deny desc, total desc, 1 limit :limit"
    records = rows(f"select rule name, count(*) total, {_SUMS} from {source} group by 1 {ranked}", values)
    asks = f"select rule, event, clock, ({_ANSWER}) answer from {source} and {_STOPPED.format('ask')}"
    answered = f"select rule, asks.event, action, decisions.clock - asks.clock wait from ({asks}) asks"
    waits: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for row in rows(f"{answered} cross join decisions on id = answer where type = 'approval'", values):
        if deed := _DEED.search(row["action"].removeprefix(f"approval: {row['event']}")):
            waits[row["rule"], deed[1]].append(max(row["wait"], 0))
    return [each | _answers(waits[each["name"], "approved"], waits[each["name"], "refused"]) for each in records]


def _answers(approved: list[int], refused: list[int]) -> IndexRow:
    """Of the waits that ended each way. An ask that nobody answered says nothing of what people think."""
    answered = approved + refused
    return {
        "approved": len(approved),
        "refused": len(refused),
        "share_approved": len(approved) / len(answered) if answered else None,
        "median_wait_seconds": round(median(answered) / SECOND, 3) if answered else None,
    }
