"""What the policy's catalogues say of an action's tool and model."""

from collections.abc import Mapping

from stoplog.calls.tools import DISPATCH_TOOLS, READ_TOOLS, SHELL_TOOLS, TOOLS, WRITE_TOOLS, Tool
from stoplog.rules.context import RuleContext
from stoplog.rules.settings import ModelEntry

Slots = Mapping[str, tuple[str, ...]]  # each slot, and the args that may fill it
Capabilities = Mapping[str, Slots]

_PATH: Slots = {"path": ("file_path", "path")}
_GROUPS: list[tuple[frozenset[str], Capabilities]] = [
    (READ_TOOLS, {"fs.read": _PATH}),
    (WRITE_TOOLS, {"fs.write": _PATH}),
    (DISPATCH_TOOLS, {"agent.spawn": {}}),
]
_DEFAULTS = {tool: capabilities for group, capabilities in _GROUPS for tool in group}
_ON_FILES = dict.fromkeys(("read", "search"), "fs.read") | dict.fromkeys(("write", "patch", "delete"), "fs.write")
_UNLISTED = ModelEntry()


def capabilities_of(context: RuleContext, every_agent: bool) -> Capabilities | None:
    """By the first catalogue entry that lists them, else by what the tool does. None if nothing is known of it."""
    tool = getattr(context.event, "tool", "")
    for entry in context.settings.tool_entries(tool):
        if entry.capabilities is not None:
            return {name: {slot: (arg,) for slot, arg in slots.items()} for name, slots in entry.capabilities.items()}
    if tool in SHELL_TOOLS:
        return {"shell.exec": {"command": TOOLS[tool].subject}}
    if not every_agent or (known := TOOLS.get(tool)) is None:
        return _DEFAULTS.get(tool)
    slots = _PATH if known.does == "patch" else {"path": known.subject}
    return {_ON_FILES[known.does]: slots} if known.does in _ON_FILES else {}


def tool_of(context: RuleContext) -> Tool | None:
    return context.settings.tool(getattr(context.event, "tool", ""))


def covers(broad: str, capability: str) -> bool:
    """A dotted name covers itself and those below it."""
    return capability == broad or capability.startswith(broad + ".")


def model_entry_of(context: RuleContext) -> ModelEntry:
    """Blank for a model that is unknown or not in the catalogue."""
    model = context.subject.model
    return (context.settings.model_entry(model) if model else None) or _UNLISTED


def provider_of(context: RuleContext) -> str | None:
    """The event's own, else the catalogue's, else the first part of a name such as `provider/model`."""
    prefix, slash, _ = (context.subject.model or "").partition("/")
    named = prefix if prefix and slash else None
    return getattr(context.event, "provider", None) or context.read(model_entry_of).provider or named


def region_of(context: RuleContext) -> str | None:
    """The event's own, else the catalogue's."""
    return getattr(context.event, "region", None) or context.read(model_entry_of).region or None
