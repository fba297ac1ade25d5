"""Guardrails for AI agents. The names here, and `stoplog.adapters`, are the whole public Python surface."""

# Nothing is imported until it is used: the Claude Code hook starts a process for every tool call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from stoplog.client.guard import Guard
    from stoplog.clients import AsyncClient, Client
    from stoplog.detectors.secrets.finder import mask_secrets
    from stoplog.kafka.connection import KafkaError
    from stoplog.policy.document import PolicyError
    from stoplog.policy.policy import Policy
    from stoplog.records.decisions import Decision
    from stoplog.records.events import (
        Approval,
        LlmRequest,
        LlmResponse,
        Request,
        Response,
        SkillLoad,
        ToolCall,
        ToolResult,
        Usage,
    )
    from stoplog.rules.context import RuleContext
    from stoplog.rules.kind import Finding, Kind
    from stoplog.rules.state import RuleState, Table, Value

__version__ = "0.3.0"
__all__ = [
    "Approval",
    "AsyncClient",
    "Client",
    "Decision",
    "Finding",
    "Guard",
    "KafkaError",
    "Kind",
    "LlmRequest",
    "LlmResponse",
    "Policy",
    "PolicyError",
    "Request",
    "Response",
    "RuleContext",
    "RuleState",
    "SkillLoad",
    "Table",
    "ToolCall",
    "ToolResult",
    "Usage",
    "Value",
    "mask_secrets",
]

_HOMES = {
    "AsyncClient": "clients",
    "Client": "clients",
    "mask_secrets": "detectors.secrets.finder",
    "Decision": "records.decisions",
    "Guard": "client.guard",
    "KafkaError": "kafka.connection",
    "Policy": "policy.policy",
    "PolicyError": "policy.document",
    "Finding": "rules.kind",
    "Kind": "rules.kind",
    "RuleContext": "rules.context",
    "RuleState": "rules.state",
    "Table": "rules.state",
    "Value": "rules.state",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'stoplog' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"stoplog.{_HOMES.get(name, 'records.events')}"), name)
