"""The parts of a policy that all of its rules share."""

from collections.abc import Container
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct, field

from stoplog.calls.tools import TOOLS, Tool
from stoplog.records import limits
from stoplog.records.clock import DURATION
from stoplog.text.names import Patterns

Duration = Annotated[str, Meta(pattern=DURATION, extra={"expected": "a duration such as 90s, 15m, 24h or 30d"})]
Text = Annotated[str, Meta(min_length=1)]
Rate = Annotated[float, Meta(ge=0, le=limits.DOLLARS)]
PublicKey = Annotated[str, Meta(pattern="^[A-Za-z0-9+/]{43}=$", extra={"expected": "an Ed25519 public key in base64"})]
Pin = Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$", extra={"expected": "sha256: and 64 hexadecimal digits"})]
Url = Annotated[str, Meta(pattern=r"^https?://\S+$", extra={"expected": "an http or https URL"})]
# Marks a key that only a translated policy sets. The reference leaves it out.
UNLISTED = Meta(extra_json_schema={"deprecated": True})

_DECLARED = {
    "shell.exec": ("command", Tool("run")),
    "shell.exec.powershell": ("command", Tool("run", shell="powershell")),
    "fs.write": ("path", Tool("write")),
    "fs.read": ("path", Tool("read")),
}


class Price(Struct, frozen=True):
    """US dollars per million tokens. The cache prices default to `input`."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    def rates(self) -> list[str]:
        written = (self.input, self.output, self.cache_read, self.cache_write)
        return [repr(self.input if rate is None else rate) for rate in written]


class ModelEntry(Struct, frozen=True):
    provider: str | None = None
    region: str | None = None
    tier: str | None = None
    local: bool = False
    free: Annotated[bool, UNLISTED] = True  # if it is local and has no `price`
    price: Price | None = None


class ToolEntry(Struct, frozen=True):
    """`capabilities` maps each capability to its slots, and each slot to an argument."""

    capabilities: dict[str, dict[str, Text]] | None = None
    digest: Pin | None = None


class JudgeSettings(Struct, frozen=True):
    """An OpenAI-compatible endpoint. `api_key_env` names the variable that holds its key."""

    base_url: Url
    model: Text
    api_key_env: Text | None = None
    timeout: Duration = "5s"


class LookupSettings(Struct, frozen=True):
    """An HTTP service. A condition's arguments are posted to it as a JSON object, under the names in `send`."""

    url: Url
    send: tuple[Text, ...] = ()
    api_key_env: Text | None = None
    timeout: Duration = "2s"


class InjectionSettings(Struct, frozen=True):
    """An ONNX classifier, by hub name or folder, in place of the built-in scorer."""

    model: Text
    timeout: Duration = "30s"


class AgentEntry(Struct, frozen=True):
    guardrails: list[str] = field(default_factory=list)


class Settings(Struct, kw_only=True, dict=True):
    """Everything at the top of a policy but its rules."""

    agents: dict[str, AgentEntry] = field(default_factory=dict)
    models: dict[str, ModelEntry] = field(default_factory=dict)
    tools: dict[str, ToolEntry] = field(default_factory=dict)
    approvers: dict[str, PublicKey] = field(default_factory=dict)
    gateways: dict[str, PublicKey] = field(default_factory=dict)
    groups: dict[str, list[Text]] = field(default_factory=dict)
    judge: JudgeSettings | None = None
    injection: InjectionSettings | None = None
    lookups: dict[str, LookupSettings] = field(default_factory=dict)
    packages: dict[str, Text] = field(default_factory=dict)
    mask_key: Annotated[str, Meta(pattern="^[0-9a-f]{6}$", extra={"expected": "the name of a key, in quotes"})] = ""
    approval_ttl: Duration = "24h"
    session_ttl: Duration = "90d"
    max_clock_skew: Duration | None = None
    # On a laptop: the files that this policy was read from, where they lie outside stoplog's own folder.
    own_files: Annotated[tuple[str, ...], UNLISTED] = ()

    def tool(self, name: str) -> Tool | None:
        """What a tool does. A policy adds its own to the table by giving them a capability with its slot."""
        for entry in self.tool_entries(name) if self.tools else ():
            for capability, slots in (entry.capabilities or {}).items():
                if capability in _DECLARED and (slot := _DECLARED[capability][0]) in slots:
                    others = {field: (slots[field],) for field in ("directory", "content", "added") if field in slots}
                    return _DECLARED[capability][1]._replace(subject=(slots[slot],), **others)  # type: ignore[arg-type]
        return TOOLS.get(name)

    def tools_that(self, *does: str) -> Container[str]:
        return _ToolsThat(self, does)

    def model_entry(self, model: str) -> ModelEntry | None:
        """The first entry whose pattern matches."""
        return next((entry for pattern, entry in self._models if model in pattern), None)

    def tool_entries(self, tool: str) -> list[ToolEntry]:
        """The entries whose patterns match, in file order. For each field, the first that has it counts."""
        return [entry for pattern, entry in self._tools if tool in pattern]

    @cached_property
    def _models(self) -> list[tuple[Patterns, ModelEntry]]:
        return [(Patterns([pattern]), entry) for pattern, entry in self.models.items()]

    @cached_property
    def _tools(self) -> list[tuple[Patterns, ToolEntry]]:
        return [(Patterns([pattern]), entry) for pattern, entry in self.tools.items()]


class _ToolsThat(Struct, frozen=True):
    settings: Settings
    does: tuple[str, ...]

    def __contains__(self, name: object) -> bool:
        tool = self.settings.tool(str(name))
        return tool is not None and tool.does in self.does
