"""Agents that are stuck: the same call over and over, or one failure after another."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, repeat
from typing import Annotated, Any

from msgspec import Meta, field

from stoplog.calls.destructive.activity import edits, only_reads, waits
from stoplog.calls.failures import failed_by_status, reads_as_failure, was_cancelled
from stoplog.calls.results import as_text
from stoplog.records.canonical import fingerprint
from stoplog.records.decisions import Verdict
from stoplog.records.events import ToolCall, ToolResult
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext, tool_call
from stoplog.rules.kind import Finding, Kind, Objection
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.series import Series, StoredSeries
from stoplog.rules.settings import UNLISTED, Settings
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState, Table, Value
from stoplog.rules.validation import Problem
from stoplog.text.names import Patterns

_DEFAULT_WINDOW = 10
_LONGEST_PERIOD = 20
_RECENT = _LONGEST_PERIOD  # the most calls in a rule's value; the rest of a longer window is in entries
_PRINT = 16  # hexadecimal digits of a fingerprint
_FAILED = "!"  # before the fingerprint of such a result
# Times, durations, process ids and addresses.
_NOISE = re.compile(
    r"(?i)(?=[\d\[(]|\b[a-fp])"  # which spares most places the search through all that follows
    r"(?:\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d[.,\d]*|\bpid\W{0,3}\d+|\b\d[\d.]{0,20} ?(?:[mµn]?s|sec\w*)\b|\b0x[\da-f]+"
    r"|\b\d{10,13}\b|\b[\da-f]{8}-[\da-f-]{27}|(?<=\w)\[\d{3,7}\]|\(node:\d+\))"
)


_HISTORY = Value[list[Any]]([0, 0, [], []])
_HISTORY_BY_SUBAGENT = Table[list[Any]]("subagent/")
_TURNS = Table[int]("turn/")
_BATCH = Table[list[int]]("\0batch/")  # the calls so far at the latest failure, and how many were made with it
_CALLS_BY_ID = Table[str]("call/")
_OLDER = Table[StoredSeries]("older/")
_RESULTS = Table[list[str]]("results/")
_EDITS = Table[list[str]]("edits")
_FAILURES = Value(0)
_FAILURES_BY_TOOL = Table[int]()


def _window_problems(window: int | None, threshold: int, name: str) -> Iterator[Problem]:
    if window is not None and window < threshold:
        yield Problem(
            ("window",), f"a window of {window} is below `{name}` ({threshold}), so the rule could never fire"
        )


class DetectLoop(Kind, kw_only=True):
    """Objects when a call is the `threshold`th of its kind among the last `window`, adjacent or not.

    Two calls are the same if their tools and arguments are. The order of keys does not matter, and that of lists does.
    Only calls that were allowed are remembered. A grant empties the history, and after a refusal the next repeat asks
    again. With `action: deny`, repeats stay denied until other calls have pushed the old ones out of the window.

    Waiting for a process or a background task is no loop, and nor is running a test again after a new edit. Neither is
    polling a job whose result changes. A new time or process id in a failed result is no change, but a counter is, so
    keep a call limit beside this rule. Each subagent has its own history, and a user's message starts every history
    again. A result belongs to the call with its `call` id, or else to the one with its tool and
    `args`.
    """

    names = ("detect_loop",)
    observes = ("tool_result",)
    stateful = True
    example = """
        policy: {rules: [{kind: detect_loop}]}
        steps:
          - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
          - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
          - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
          - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    """

    threshold: Annotated[int, Meta(ge=2, description="The number of identical calls that is a loop.")] = 3
    window: (
        Annotated[
            int,
            Meta(
                ge=1, description="How many calls are compared, this one included. Left out, 10 or a higher threshold."
            ),
        ]
        | None
    ) = None
    action: Annotated[Objection, Meta(description="The verdict on a loop.")] = "ask"
    results: Annotated[bool, Meta(description="Excuses a call whose latest two results differed.")] = True
    ignore_args: Annotated[list[str], Meta(description="Top-level arguments that are not compared.")] = field(
        default_factory=list
    )
    ignore_tools: Annotated[
        list[str], Meta(description="Name patterns of tools that never loop and take no place in the window.")
    ] = field(default_factory=list)
    max_period: (
        Annotated[
            int,
            Meta(
                ge=1,
                le=_LONGEST_PERIOD,
                description="Also objects to the call that ends round `threshold` of a cycle of up to this many calls.",
            ),
        ]
        | None
    ) = None
    max_different: (
        Annotated[
            int,
            Meta(
                ge=1,
                description="Excuses a look-up or an edit that worked last time, while the window holds more than "
                "this many different calls.",
            ),
        ]
        | None
    ) = None
    ignore_waiting: Annotated[bool, UNLISTED] = True
    reset_on_edit: Annotated[bool, UNLISTED] = True
    per_turn: Annotated[bool, UNLISTED] = True  # and per subagent, with no regard to `git status` or a failure's noise

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        return _window_problems(self.window, self.threshold, "threshold")

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        event = context.event
        assert isinstance(event, ToolCall)
        if self.ignore_tools and event.tool in self._ignored_tools:
            return None
        is_edit = False
        if (self.ignore_waiting or self.reset_on_edit) and (tool := context.read(tool_of)):
            commands = context.read(commands_of)
            if self.ignore_waiting and waits(tool, event.args, commands):
                return None
            if self.per_turn and commands and all(each.git and each.git.subcommand == "status" for each in commands):
                return None
            is_edit = self.reset_on_edit and edits(tool, event.args, commands)
        call = self._print(event.tool, event.args)
        if self.results and event.call:
            _CALLS_BY_ID.set(state, event.call, call)

        # Calls are numbered from 0. `start` is the first since the history was emptied, and `number` is this one.
        actor = (event.subagent_run or event.subagent or "") if self.per_turn else ""
        stored = _HISTORY_BY_SUBAGENT.get(state, actor) if actor else _HISTORY.get(state)
        start, number, recent, streaks = stored or (0, 0, [], [])
        if self.per_turn and (_TURNS.get(state, actor) or 0) != context.past.turn:
            _TURNS.set(state, actor, context.past.turn)
            start, recent, streaks = number, [], []
        if is_edit:
            edited = _EDITS.get(state, "") or []
            if call not in edited:
                start, recent, streaks = number, [each for each in recent if each in edited], []
                _EDITS.set(state, "", [*edited[1 - _RECENT :], call])
        streaks = self._streaks(call, recent, streaks) if self.max_period else []
        loop = self._repetition(call, start, number, recent, state) or (streaks and self._cycle(streaks))
        if loop and not (
            self.results and (_makes_progress(call, state) or self._is_amid_work(context, call, recent, state))
        ):
            _remember(state, actor, [number, number, [], []])
            return Finding(
                self.action, Reason("This call of {} {}, which looks like a loop.", quoted(event.tool), loop)
            )

        if self._window > _RECENT and len(recent) == _RECENT:
            older = self._older(recent[0], state)
            _OLDER.set(state, recent[0], older.with_added(number - _RECENT))
        _remember(state, actor, [start, number + 1, [*recent, call][-self._kept :], streaks])
        return None

    def observe(self, context: RuleContext, state: RuleState, verdict: Verdict) -> None:
        if not self.results:
            return
        event = context.event
        assert isinstance(event, ToolResult)
        if event.tool in self._ignored_tools:
            return
        call = (event.call and _CALLS_BY_ID.get(state, event.call)) or self._print(event.tool, event.args or {})
        earlier = _RESULTS.get(state, call) or []
        if self.per_turn and was_cancelled(event.result):  # it never ran, so the next try is no repeat
            _RESULTS.set(state, call, ["", "cancelled"])
            return
        is_noisy = self.per_turn and failed_by_status(event.is_error, event.result)
        result = _NOISE.sub("", as_text(event.result)) if is_noisy else event.result
        _RESULTS.set(state, call, [*earlier[-1:], _FAILED * bool(is_noisy) + fingerprint(result)[:_PRINT]])

    def _is_amid_work(self, context: RuleContext, call: str, recent: list[str], state: RuleState) -> bool:
        if self.max_different is None or len(set(recent[1 - self._window :])) <= self.max_different:
            return False
        args, tool, commands = tool_call(context).args, context.read(tool_of), context.read(commands_of)
        has_worked = not (_RESULTS.get(state, call) or [_FAILED])[-1].startswith(_FAILED)
        return has_worked and tool is not None and (only_reads(tool, args, commands) or edits(tool, args, commands))

    def _print(self, tool: str, args: dict[str, Any]) -> str:
        if self.ignore_args:
            args = {key: value for key, value in args.items() if key not in self._ignored_args}
        return fingerprint((tool, args))[:_PRINT]

    def _repetition(self, call: str, start: int, number: int, recent: list[str], state: RuleState) -> str | None:
        window = self._window
        missing = self.threshold - 1 - recent[1 - window :].count(call)
        if missing > 0:
            found = self._older(call, state).from_end(missing) if window > _RECENT else None
            if found is None or found < start or found <= number - window:
                return None
        return f"makes {self.threshold} with the same arguments among the last {window} calls"

    def _older(self, call: str, state: RuleState) -> Series:
        """The numbers under which this call has left the recent ones."""
        return Series(state, "older/" + call, _OLDER.get(state, call), self.threshold)

    def _streaks(self, call: str, recent: list[str], before: list[int]) -> list[int]:
        """For each period from 1, how many calls in a row, up to this one, equal the call that far before them."""
        if call not in recent:
            return []
        pairs = zip(recent[::-1][: self.max_period], chain(before, repeat(0)), strict=False)
        return [streak + 1 if earlier == call else 0 for earlier, streak in pairs]

    def _cycle(self, streaks: list[int]) -> str | None:
        for period, streak in enumerate(streaks, 1):
            if streak >= period * (self.threshold - 1):
                return f"ends round {self.threshold} of the same {period} calls"
        return None

    @cached_property
    def _window(self) -> int:
        return self.window or max(_DEFAULT_WINDOW, self.threshold)

    @cached_property
    def _kept(self) -> int:
        return min(max(self._window, self.max_period or 0), _RECENT)

    @cached_property
    def _ignored_tools(self) -> Patterns:
        return Patterns(self.ignore_tools)

    @cached_property
    def _ignored_args(self) -> frozenset[str]:
        return frozenset(self.ignore_args)


def _remember(state: RuleState, subagent: str, history: list[Any]) -> None:
    if subagent:
        _HISTORY_BY_SUBAGENT.set(state, subagent, history)
    else:
        _HISTORY.set(state, history)


def _makes_progress(call: str, state: RuleState) -> bool:
    return len(set(_RESULTS.get(state, call) or ())) == 2


class DetectThrashing(Kind, kw_only=True):
    """Denies each failed result once `consecutive_threshold` have failed in a row. Any other result ends the run.

    Calls that were made together, before any of them failed, count as one failure.

    Where the event has `is_error`, or the result has `is_error`, `exit_code` or `returncode`, these alone decide: any
    that is true or not zero is a failure. Otherwise a result has failed if it is:

    - text with one of the whole words `error`, `exception`, `traceback`, `failed`, `failure`, `not found`, `denied` or
      `refused`, in any case;
    - an object whose `error` is anything but null, false or empty;
    - an object whose `content`, `output` or `text` has failed, or a list with an item that has, down to eight levels.
    """

    names = ("detect_thrashing",)
    phases = ("tool_result",)
    only_advises = True
    stateful = True
    example = """
        policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 2}}]}
        steps:
          - {type: tool_result, tool: Bash, result: Build failed, expect: allow}
          - {type: tool_result, tool: Read, result: File not found, expect: deny}
          - {type: tool_result, tool: Bash, result: Build passed, expect: allow}
    """

    consecutive_threshold: Annotated[int, Meta(ge=1, description="The number of failures in a row that denies.")] = 3
    window: Annotated[int, Meta(ge=1, description="Has no effect, but may not be below the threshold.")] | None = None
    use_status: Annotated[bool, UNLISTED] = True
    by_batch: Annotated[bool, UNLISTED] = True
    per_tool: Annotated[bool, Meta(description="Keeps a run of failures for each tool.")] = False

    def problems(self, settings: Settings, phases: tuple[str, ...]) -> Iterator[Problem]:
        return _window_problems(self.window, self.consecutive_threshold, "consecutive_threshold")

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        event = context.event
        assert isinstance(event, ToolResult)
        if self.by_batch and was_cancelled(event.result):
            return None
        failed = failed_by_status(event.is_error, event.result) if self.use_status else None
        if failed is None:
            failed = reads_as_failure(event.result)

        if failed and self.by_batch and (calls := context.past.tool_calls):
            key = event.tool if self.per_tool else ""
            earlier, others = _BATCH.get(state, key) or (0, 0)
            is_same_batch = calls == earlier and others > 0
            _BATCH.set(state, key, [calls, others - 1 if is_same_batch else calls - earlier - 1])
            if is_same_batch:
                return None

        before = _FAILURES.get(state)
        run = before + 1 if failed else 0
        if run != before:  # with `per_tool` too, so that the run is right if that is switched off
            _FAILURES.set(state, run)
        if self.per_tool:
            before = _FAILURES_BY_TOOL.get(state, event.tool) or 0
            run = before + 1 if failed else 0
            if run != before:
                _FAILURES_BY_TOOL.set(state, event.tool, run)
        if run < self.consecutive_threshold:
            return None
        return Finding(
            "deny", Reason("This result of {} is failure {} in a row; try another approach.", quoted(event.tool), run)
        )
