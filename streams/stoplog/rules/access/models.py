"""Which model may be called, and how. Routing is a rewrite, so the other kinds judge the model that it chose."""

from functools import cached_property
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta

from stoplog.records import limits
from stoplog.records.events import LlmRequest
from stoplog.rules.catalogues import model_entry_of, provider_of, region_of
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import Finding, Kind, Rewrite
from stoplog.rules.reason import Reason, backticked, quoted
from stoplog.rules.state import RuleState
from stoplog.text.names import Patterns

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_EFFORTS: tuple[Effort, ...] = get_args(Effort)
_UNKNOWN_MODEL = Finding("deny", "The request names no model, and only some models are allowed.")


class ModelKind(Kind):
    phases = ("llm_request",)


class ModelEnvelope(ModelKind):
    """Denies a request unless one attribute of its model is known and on a list."""

    attribute: ClassVar[str]

    def allowed(self) -> list[str]:
        """The patterns, in the case in which they are compared."""
        raise NotImplementedError

    @cached_property
    def _allowed(self) -> Patterns:
        return Patterns(self.allowed())

    def _judge(self, context: RuleContext, value: str | None) -> Finding | None:
        if value and value.lower() in self._allowed:
            return None
        model = Reason("the model {}", quoted(context.subject.model)) if context.subject.model else "this request"
        cause = (
            Reason("is {}, which is not allowed", quoted(value)) if value else "is unknown, and only some are allowed"
        )
        return Finding("deny", Reason("The {} of {} {}.", self.attribute, model, cause))


class AllowedModels(ModelEnvelope, kw_only=True):
    """Denies a request for a model that is not on the list, or for an unknown one."""

    names = ("AllowedModels",)
    attribute = "model"
    example = """
        policy: {rules: [{kind: AllowedModels, params: {models: ["claude-*"]}}]}
        steps:
          - {type: llm_request, model: claude-haiku-4-5, text: Hello, expect: allow}
          - {type: llm_request, model: llama-3-8b, text: Hello, expect: deny}
    """

    models: Annotated[list[str], Meta(description="Name patterns of models. Case matters.")]

    def allowed(self) -> list[str]:
        return self.models

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if not (model := context.subject.model):
            return _UNKNOWN_MODEL
        return (
            None
            if model in self._allowed
            else Finding("deny", Reason("The model {} is not an allowed one.", quoted(model)))
        )


class BlockModel(ModelKind, kw_only=True):
    """Denies a request for a model on the list, or for an unknown one."""

    names = ("BlockModel",)
    example = """
        policy: {rules: [{kind: BlockModel, params: {models: ["*-beta"]}}]}
        steps:
          - {type: llm_request, model: writer-2-beta, text: Hello, expect: deny}
          - {type: llm_request, model: writer-2, text: Hello, expect: allow}
    """

    models: Annotated[list[str], Meta(min_length=1, description="Name patterns of models. Case matters.")]

    @cached_property
    def _blocked(self) -> Patterns:
        return Patterns(self.models)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if not (model := context.subject.model):
            return _UNKNOWN_MODEL
        return (
            Finding("deny", Reason("The model {} is blocked by policy.", quoted(model)))
            if model in self._blocked
            else None
        )


class AllowedProviders(ModelEnvelope, kw_only=True):
    """Denies a request whose provider is unknown or not on the list.

    The provider is the event's own, else the one in the `models` catalogue, else the start of a `provider/model` name.
    """

    names = ("AllowedProviders",)
    attribute = "provider"
    example = """
        policy: {rules: [{kind: AllowedProviders, params: {providers: [ollama]}}]}
        steps:
          - {type: llm_request, model: ollama/llama-3-8b, text: Hello, expect: allow}
          - {type: llm_request, model: llama-3-8b, text: Hello, expect: deny}
    """

    providers: Annotated[list[str], Meta(description="Name patterns of providers, in any case.")]

    def allowed(self) -> list[str]:
        return [pattern.lower() for pattern in self.providers]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._judge(context, provider_of(context))


class AllowedRegions(ModelEnvelope, kw_only=True):
    """Denies a request whose region is unknown or not on the list.

    The region is the event's own, else the one in the `models` catalogue.
    """

    names = ("AllowedRegions",)
    attribute = "region"
    example = """
        policy: {rules: [{kind: AllowedRegions, params: {regions: ["eu-*"]}}]}
        steps:
          - {type: llm_request, region: eu-central-1, text: Hello, expect: allow}
          - {type: llm_request, region: us-east-1, text: Hello, expect: deny}
    """

    regions: Annotated[list[str], Meta(description="Name patterns of regions, in any case.")]

    def allowed(self) -> list[str]:
        return [pattern.lower() for pattern in self.regions]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._judge(context, region_of(context))


class AllowedModelTier(ModelEnvelope, kw_only=True):
    """Denies a request unless the `models` catalogue gives its model a tier on the list."""

    names = ("AllowedModelTier",)
    attribute = "tier"
    example = """
        policy:
          models: {"*-mini": {tier: small}, "*": {tier: frontier}}
          rules: [{kind: AllowedModelTier, params: {tiers: [small]}}]
        steps:
          - {type: llm_request, model: writer-mini, text: Hello, expect: allow}
          - {type: llm_request, model: writer, text: Hello, expect: deny}
    """

    tiers: Annotated[list[str], Meta(description="Name patterns of tiers, in any case.")]

    def allowed(self) -> list[str]:
        return [pattern.lower() for pattern in self.tiers]

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        return self._judge(context, context.read(model_entry_of).tier)


class RequireLocalModel(ModelKind):
    """Denies a request unless the `models` catalogue says `local: true` of its model."""

    names = ("RequireLocalModel",)
    example = """
        policy:
          models: {"llama-*": {local: true}}
          rules: [{kind: RequireLocalModel}]
        steps:
          - {type: llm_request, model: llama-3-8b, text: Hello, expect: allow}
          - {type: llm_request, model: claude-haiku-4-5, text: Hello, expect: deny}
    """

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if not (model := context.subject.model):
            return _UNKNOWN_MODEL
        if context.read(model_entry_of).local:
            return None
        return Finding("deny", Reason("Only local models are allowed, and {} is not listed as one.", quoted(model)))


class RouteToModel(ModelKind, kw_only=True):
    """Sends the request to this model, through `obligations.model`. Of several routes, the first to run wins.

    The event's `provider` and `region` then no longer count, and the model becomes the session's.
    """

    names = ("RouteToModel",)
    example = """
        policy: {rules: [{kind: RouteToModel, params: {model: writer-mini}}]}
        steps:
          - {type: llm_request, model: writer, text: Hello, expect: {verdict: allow, obligations: {model: writer-mini}}}
    """

    model: Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS, description="The model to use.")]

    def rewrites(self) -> bool:
        return True

    def rewrite(self, context: RuleContext) -> Rewrite | None:
        # A request that already names the model is routed too, or a narrower layer could send it elsewhere.
        if "model" in context.obligations:
            return None
        return Rewrite({"model": self.model}, f"The request is routed to the model {backticked(self.model)}.")


class CapReasoning(ModelKind, kw_only=True):
    """Sets a higher, unknown or missing `reasoning_effort` to the cap, through `obligations`. The lowest cap wins."""

    names = ("CapReasoning",)
    example = """
        policy: {rules: [{kind: CapReasoning, params: {allowed_effort: low}}]}
        steps:
          - {type: llm_request, text: Hello, reasoning_effort: high, expect: {obligations: {reasoning_effort: low}}}
          - {type: llm_request, text: Hello, reasoning_effort: minimal, expect: {obligations: null}}
    """

    allowed_effort: Annotated[Effort, Meta(description="The highest effort that a request may have.")]

    def rewrites(self) -> bool:
        return True

    def rewrite(self, context: RuleContext) -> Rewrite | None:
        assert isinstance(context.event, LlmRequest)
        cap = self.allowed_effort
        if context.event.reasoning_effort in _EFFORTS[: _EFFORTS.index(cap) + 1]:
            return None
        return Rewrite({"reasoning_effort": cap}, f"The reasoning effort is capped at `{cap}`.")
