"""Personal data and credentials in an event's content. A detector is imported when it is first needed."""

import re
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, field

from stoplog.calls.destructive.activity import only_written
from stoplog.detectors.flat import Span, unflattened
from stoplog.records.events import POST_PHASES, PRE_PHASES, ToolCall, content_fields
from stoplog.rules.catalogues import tool_of
from stoplog.rules.context import RuleContext
from stoplog.rules.findings import flat_content, ip_spans, personal_spans, secret_spans, types_of
from stoplog.rules.kind import Finding, Kind, Rewrite
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState
from stoplog.text.args import strings_in

PersonalType = Literal["email", "phone", "ssn", "credit_card", "iban", "ip_address"]
Shape = Literal["ssn", "credit_card", "email", "phone"]
Handling = Literal["block", "redact"]

_USUAL_TYPES: tuple[PersonalType, ...] = ("email", "phone", "ssn", "credit_card", "iban")
_TYPES_NAMED = 5
_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|spec|testdata|fixtures?)/(?!.*\.\./)|test_[^/]*$)|[._](?:test|spec)\.\w+$"
)
_MADE_UP = re.compile(rb"(?i)fake|dummy|fixture|mock|alphabet|charset")


class Leak(Kind, kw_only=True):
    """Denies content in which something is found, or rewrites it without that."""

    phases: ClassVar[tuple[str, ...]] = ("request", "llm_request", "tool_call")
    what: ClassVar[str]
    remedy: ClassVar[str]

    def spans(self, context: RuleContext) -> list[Span]:
        raise NotImplementedError

    def redacted(self, context: RuleContext, spans: list[Span]) -> bytes:
        raise NotImplementedError

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        if not (spans := self.spans(context)):
            return None
        outcome = f"; {self.remedy}" if context.event.type in PRE_PHASES else " and was withheld"
        return Finding("deny", f"The content holds {self._described(spans)}{outcome}.")

    def rewrite(self, context: RuleContext) -> Rewrite | None:
        if not (spans := self.spans(context)):
            return None
        fields = content_fields(context.event)
        edited = unflattened(fields.values(), self.redacted(context, spans))
        changed = {name: value for name, value in zip(fields, edited, strict=True) if value != fields[name]}
        return Rewrite(changed, f"The content held {self._described(spans)}, which was redacted.")

    def _described(self, spans: list[Span]) -> str:
        types = types_of(spans)
        return f"{self.what} ({', '.join(types[:_TYPES_NAMED])}{' and more' if len(types) > _TYPES_NAMED else ''})"


class BlockPII(Leak, kw_only=True):
    """Denies content that holds personal data, or redacts it.

    Values are validated: a card by issuer prefix, length and checksum, an IBAN by length and checksum, a telephone
    number by its country's numbering plan, a social security number by the ranges that are issued. Timestamps, UUIDs,
    hashes, versions, decimals and lists of ports pass. Addresses at example domains do not.
    """

    names: ClassVar[tuple[str, ...]] = ("BlockPII",)
    reads = ("pii",)
    what = "personal data"
    remedy = "leave it out"
    example = """
        policy: {rules: [{kind: BlockPII, params: {on_pii: redact}}]}
        steps:
          - {type: request, text: "Write to ann@example.org", expect: {obligations: {text: "Write to [EMAIL]"}}}
          - {type: request, text: "It began at 1772359200000", expect: {verdict: allow, obligations: null}}
    """

    on_pii: Annotated[
        Handling,
        Meta(description="`redact` allows, with each value replaced by its type in capitals, such as `[EMAIL]`."),
    ] = "block"
    types: Annotated[
        list[PersonalType], Meta(description="What to look for. Left out or empty: all but `ip_address`.")
    ] = field(default_factory=list)

    def rewrites(self) -> bool:
        return self.on_pii == "redact"

    def spans(self, context: RuleContext) -> list[Span]:
        types = self.types or _USUAL_TYPES
        spans = [span for span in context.read(personal_spans) if span.type in types]
        return spans + context.read(ip_spans) if "ip_address" in types else spans

    def redacted(self, context: RuleContext, spans: list[Span]) -> bytes:
        from stoplog.detectors.personal.finder import redact_personal

        return redact_personal(context.read(flat_content), spans, self.types or _USUAL_TYPES)


class BlockResponsePII(BlockPII):
    """As `BlockPII`, for what a model or a tool has returned. A denial withholds it."""

    names = ("BlockResponsePII",)
    phases = POST_PHASES
    example = """
        policy: {rules: [{kind: BlockResponsePII, params: {on_pii: redact, types: [credit_card]}}]}
        steps:
          - type: tool_result
            tool: get_order
            result: {paid_with: 4111 1111 1111 1111}
            expect: {verdict: allow, obligations: {result: {paid_with: "[CREDIT_CARD]"}}}
    """


class BlockSecrets(Leak, kw_only=True):
    """Denies content that holds a credential, or redacts it.

    It finds services' tokens by their shape, private keys, JWTs, passwords in URLs, and random values given to names
    such as `api_key`, also inside base64 and percent-encoding. Placeholders (`your-key-here`, `xxxx`, `${TOKEN}`) pass.
    No comment or marker in the text switches the scan off.
    """

    names: ClassVar[tuple[str, ...]] = ("BlockSecrets",)
    reads = ("secrets",)
    what = "a credential"
    remedy = "leave it out, or refer to it by an environment variable"
    example = """
        policy: {rules: [{kind: BlockSecrets}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: "psql postgres://app:tulips@db.example"}, expect: deny}
          - {type: tool_call, tool: Bash, args: {command: "psql postgres://app:${PASS}@db.example"}, expect: allow}
    """

    on_secret: Annotated[
        Handling, Meta(description="`redact` allows, with the whole of each credential replaced by `[SECRET]`.")
    ] = "block"

    when_written: Annotated[
        Literal["deny", "ask"],
        Meta(description="For a call that only writes it to a file. With `ask`, a test's fixture passes."),
    ] = "deny"

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        finding, event = super().check(context, state), context.event
        if finding is None or self.when_written == "deny" or type(event) is not ToolCall:
            return finding
        if not (paths := only_written(context.read(tool_of), event.args, context.read(commands_of))):
            return finding
        text, spans = context.read(flat_content), self.spans(context)
        before = (text[max(span.start - 60, 0) : span.start].rpartition(b"\n")[2] for span in spans)
        if all(map(_TEST_FILE.search, paths)) or all(map(_MADE_UP.search, before)):
            return None
        return Finding("ask", f"The call would write {self._described(spans)} to a file; {self.remedy}.")

    def rewrites(self) -> bool:
        return self.on_secret == "redact"

    def spans(self, context: RuleContext) -> list[Span]:
        return context.read(secret_spans)

    def redacted(self, context: RuleContext, spans: list[Span]) -> bytes:
        from stoplog.detectors.secrets.finder import redact_secrets

        return redact_secrets(context.read(flat_content), spans)


class BlockResponseSecrets(BlockSecrets):
    """As `BlockSecrets`, for what a model or a tool has returned. A denial withholds it."""

    names = ("BlockResponseSecrets",)
    phases = POST_PHASES
    example = """
        policy: {rules: [{kind: BlockResponseSecrets, params: {on_secret: redact}}]}
        steps:
          - type: tool_result
            tool: Read
            result: "DB=postgres://app:tulips@db.example"
            expect: {verdict: allow, obligations: {result: "DB=postgres://app:[SECRET]@db.example"}}
    """


class DenyPiiInLlmRequest(Kind, kw_only=True):
    """Denies a message that holds something shaped like personal data.

    Only the shape counts, so a timestamp in milliseconds is a card number here; `BlockPII` validates. A match may not
    touch a letter, a digit or `_`, and a decimal is neither a card nor a telephone number.

    | Type | Shape |
    | --- | --- |
    | `ssn` | 3, 2 and 4 digits with hyphens between them |
    | `credit_card` | 13 to 19 digits, which spaces and hyphens may divide |
    | `email` | a name of up to 64 characters, `@`, and a domain that ends in 2 to 24 letters |
    | `phone` | 3, 3 and 4 digits after an optional country code, or `+` and 8 to 15 digits |
    """

    names = ("deny_pii_in_llm_request",)
    phases = ("request", "llm_request")
    reads = ("pii",)
    example = """
        policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [phone]}}]}
        steps:
          - {type: request, text: "Call 202-555-0142", expect: {verdict: deny, reason_has: phone}}
          - {type: request, text: "Write to ann@example.org", expect: allow}
    """

    pii_types: Annotated[
        list[Shape], Meta(description="The first of these that is found names the denial. Left out or empty: all four.")
    ] = field(default_factory=list)

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        found = context.read(_shapes)
        for shape in self.pii_types or get_args(Shape):
            if shape in found:
                return Finding("deny", f"Message appears to contain {shape.replace('_', ' ')} and was blocked.")
        return None


def _shapes(context: RuleContext) -> set[str]:
    from stoplog.detectors.shapes import shapes_in

    return shapes_in("\n".join(strings_in(content_fields(context.event))))
