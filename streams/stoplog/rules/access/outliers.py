"""Arguments that are far from what an agent usually gives a tool.

A baseline is one account of the ledger. It holds only sums and peaks, so the shares of partitions merge in any order:

    sums    calls         the allowed calls
            KEY           those that had this measure
            KEY+, KEY*    the sum of their highest levels, and of the squares
    peaks   KEY>, KEY<    the highest level ever, and the lowest, negated
            KEY=HASH      a value that it has taken, until it has taken many
"""

from collections import Counter
from functools import partial
from math import isqrt
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from stoplog.calls.measures import FORMS, MOST_VALUES, STEPS_PER_DOUBLING, WITH_LENGTH, Measure, measures
from stoplog.records.canonical import fingerprint
from stoplog.rules.access.tools import NamedOrAllTools
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.kind import Finding, Objection
from stoplog.rules.questions import Account, Total
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.state import RuleState

MOST_MEASURES = 64

_CALLS_PER_VALUE = 3  # with fewer, the values are few only because the calls are


class Usual(NamedTuple):
    """What the baseline says of one measure of a call. It is recorded as a fact, so it holds no value, nor a hash."""

    calls: int
    low: int  # the lowest and the highest level that pass
    high: int
    values: int  # how many different ones it has taken, up to MOST_VALUES
    new_values: int  # how many of this call's are not among them; 0 once there are many


_UNSEEN = Usual(0, 0, 0, 0, 0)


class ToolArgOutlier(NamedOrAllTools, kw_only=True):
    """Asks about an argument that is far outside what this agent has given the tool before.

    The baseline is kept for each workspace, agent and tool, across sessions, and learns only from calls that were
    allowed or approved. At any depth, it objects to a number, text or list of a far different size, to an argument or a
    type that it has never seen, and to a new value for an argument that has only ever taken a few.

    It asks, and what a person approves passes from then on. With `action: deny`, it cannot learn an honest change.
    """

    names = ("ToolArgOutlier",)
    reads = ("ledger",)
    stateful = True
    example = """
        policy: {rules: [{kind: ToolArgOutlier, params: {min_samples: 3}}]}
        steps:
          - {type: tool_call, tool: refund, args: {amount: 40}, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 25}, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 60}, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 4000}, expect: ask}
          - {type: approval, ask: e4, approved: true, expect: allow}
          - {type: tool_call, tool: refund, args: {amount: 3900}, expect: allow}
    """

    min_samples: Annotated[int, Meta(ge=1, description="It passes everything until it has seen this many calls.")] = 30
    sensitivity: Annotated[float, Meta(ge=0, le=1, description="Higher objects sooner.")] = 0.5
    action: Annotated[Objection, Meta(description="What an outlier gets.")] = "ask"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        tool, subject = tool_call(context).tool, context.subject
        account = Account("baseline", (subject.workspace or "", subject.agent or "", tool))
        found = context.read(_measures_of)
        # The summary depends on the arguments, and one decision may judge them both with and without a shadow rewrite.
        suffix = f"/{fingerprint(context.obligations)[:8]}" if context.obligations else ""
        summary = state.shared(context, account, partial(self._summarise, found), suffix)
        known = {index: Usual(*rest) for index, *rest in summary["args"]}
        _learn(state, account, found, known, summary["room"])
        if summary["calls"] < self.min_samples:
            return None
        # A full baseline has let arguments go unrecorded, so it cannot tell which are new.
        judged = [(each, known.get(i, _UNSEEN)) for i, each in enumerate(found) if i in known or summary["room"]]
        causes = [cause for measure, usual in judged if (cause := self._cause(measure, usual))]
        if not causes:
            return None
        _, path, words = min(causes)
        others = f", and {len(causes) - 1} more stand out too" if len(causes) > 1 else ""
        return Finding(self.action, Reason("The argument {} of {} {}{}.", quoted(path), quoted(tool), words, others))

    def _cause(self, measure: Measure, usual: Usual) -> tuple[int, str, str] | None:
        """A rank, the path and the words. An approver must not be shown a new city in place of a huge amount."""
        path, form = measure.path, measure.form
        if not usual.calls:
            return 1, path, f"has never been given as {'an' if form == 'object' else 'a'} {form} before"
        if measure.high > usual.high:
            return 0, path, f"is far {'longer' if form in WITH_LENGTH else 'larger'} than usual"
        if measure.low < usual.low:
            return 2, path, f"is far {'shorter' if form in WITH_LENGTH else 'closer to zero'} than usual"
        is_settled = usual.calls >= max(self.min_samples, _CALLS_PER_VALUE * usual.values)
        if usual.new_values and is_settled and usual.values <= 1 + 8 * self.sensitivity:
            return 3, path, f"has a new value, after only {usual.values} in {usual.calls} calls"
        return None

    def _summarise(self, found: list[Measure], total: Total) -> dict[str, Any]:
        sums, peaks = total.sums, total.peaks
        taken = Counter(name.partition("=")[0] for name in peaks if "=" in name)
        args = []
        for index, measure in enumerate(found):
            if (key := measure.key) in sums:
                values = min(taken[key], MOST_VALUES)
                new = sum(f"{key}={value}" not in peaks for value in measure.values) if values < MOST_VALUES else 0
                args.append([index, *Usual(sums[key], *self._bounds(key, total), values, new)])
            elif any(key[:-1] + letter in sums for letter in FORMS.values()):
                args.append([index, *_UNSEEN])  # a known argument as another type, which even a full baseline can tell
        return {"calls": sums.get("calls", 0), "room": max(0, MOST_MEASURES - len(sums) // 3), "args": args}

    def _bounds(self, key: str, total: Total) -> tuple[int, int]:
        calls, levels, squares = (total.sums[key + suffix] for suffix in ("", "+", "*"))
        lowest, highest = -total.peaks[key + "<"], total.peaks[key + ">"]
        mean, deviation = levels / calls, isqrt(calls * squares - levels * levels) / calls
        doubt = 2 if calls < self.min_samples else 1  # an optional argument has had fewer calls than its tool
        margin = (5 - 4 * self.sensitivity) * STEPS_PER_DOUBLING * doubt
        reach = max(margin, (6 - 4 * self.sensitivity) * deviation * doubt)
        # Too little does less harm than too much, so it gets twice the reach. What was once allowed always passes.
        return min(lowest, round(mean - 2 * reach)), max(highest, round(min(mean + reach, highest + margin)))


def _measures_of(context: RuleContext) -> list[Measure]:
    return measures(tool_call(context).args)


def _learn(state: RuleState, account: Account, found: list[Measure], known: dict[int, Usual], room: int) -> None:
    """Each call is one sample, so that one long list cannot outweigh the rest."""
    sums, peaks = {"calls": 1}, {}
    for index, (key, _, _, low, high, values) in enumerate(found):
        usual = known.get(index, _UNSEEN)
        if index not in known:
            if not room:
                continue
            room -= 1
        sums[key], sums[key + "+"], sums[key + "*"] = 1, high, high * high
        peaks[key + ">"], peaks[key + "<"] = high, -low
        if not usual.calls or usual.new_values:
            peaks |= {f"{key}={value}": 1 for value in values}
    state.add(account, sums)
    state.raise_to(account, peaks)
