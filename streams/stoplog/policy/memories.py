"""A policy's memories, and which rules read each. One that no rule reads is not kept."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from stoplog.policy.rule import Rule
from stoplog.rules import calls
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Environment
from stoplog.rules.memory.entries import Memory, WrittenMemory
from stoplog.rules.state import RuleState
from stoplog.rules.validation import InvalidPolicy, Problem


class Writer(NamedTuple):
    """Writes state that no one rule owns."""

    state_key: str
    write: Callable[[RuleContext, RuleState], None]
    readers: tuple[Rule, ...]  # those that are in force


def compile_memories(written: dict[str, WrittenMemory], environment: Environment) -> dict[str, Memory]:
    """Raises `InvalidPolicy`."""
    memories: dict[str, Memory] = {}
    problems: list[Problem] = []
    for name, entry in written.items():
        try:
            memories[name] = Memory(name, entry)
        except InvalidPolicy as invalid:
            problems += invalid.below("memory", name)
    for name, memory in () if problems else memories.items():
        try:
            memory.compile(environment._replace(memories=memories))
        except InvalidPolicy as invalid:
            problems += invalid.below("memory", name)
    if problems:
        raise InvalidPolicy(problems)
    return memories


class Memories:
    def __init__(self, memories: dict[str, Memory], rules: list[Rule]) -> None:
        self._readers: dict[Memory, list[Rule]] = {}
        for rule in rules:
            names = sorted(rule.needs.memories) if rule.enabled else []
            for name in names:  # grows by what these memories read in turn
                self._readers.setdefault(memories[name], []).append(rule)
                names += sorted(memories[name].needs.memories.difference(names))
        self.kept = [memory for memory in memories.values() if memory in self._readers]
        self.unread = [name for name, memory in memories.items() if memory not in self._readers]
        self.inputs = frozenset(name for memory in self.kept for name in memory.needs.inputs)
        reading: list[Memory | Rule] = [*self.kept, *(rule for rule in rules if rule.enabled)]
        self._tools_with_arguments = [each.tools for each in reading if "call_args" in each.needs.inputs]
        self.state_keys = [memory.state_key for memory in self.kept] + [calls.KEY] * bool(self._tools_with_arguments)

    def writers(self, in_force: list[Rule], phase: str, tool: str | None) -> Iterator[Writer]:
        if phase == "tool_call" and any(tools is None or tool in tools for tools in self._tools_with_arguments):
            yield Writer(calls.KEY, calls.keep_arguments, ())
        for memory in self.kept:
            if phase in memory.written.phases and (tool is None or memory.tools is None or tool in memory.tools):
                readers = tuple(rule for rule in self._readers[memory] if rule in in_force)
                yield Writer(memory.state_key, memory.write, readers)
