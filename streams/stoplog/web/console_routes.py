"""What approvers and administrators may ask. Detected secrets are masked in all of it."""

from asyncio import sleep, to_thread
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from stoplog.history.views import held as held_calls
from stoplog.history.views.showing import masked
from stoplog.policy.applied import described
from stoplog.policy.catalogue import catalogue
from stoplog.policy.checking import checked_with_warnings
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.decisions import Decision
from stoplog.records.events import Id, Name
from stoplog.web.access import Refused, parsed
from stoplog.web.routes import Asking, Routes
from stoplog.web.tokens import Role

Json = dict[str, Any]

routes = Routes()

_READERS = (Role.APPROVER, Role.ADMIN)
_Limit = Annotated[int, Meta(ge=1, le=1_000)]


class Answer(Struct, forbid_unknown_fields=True):
    session: Id
    ask: Id
    approved: bool
    digest: Annotated[str | None, Meta(description="As listed. If the ask has changed since, it is refused.")] = None
    signature: Name | None = None


class _Page(Struct, forbid_unknown_fields=True):
    limit: _Limit = 100


class _Filters(_Page):
    session: str | None = None
    verdict: Literal["allow", "ask", "deny"] | None = None
    rule: str | None = None
    text: str | None = None
    before: Annotated[int, Meta(ge=0, le=2**62)] | None = None


class _Session(Struct, forbid_unknown_fields=True):
    session: str


@routes.add("GET", "/status", *_READERS)
async def status(asking: Asking) -> Json:
    """The caller's roles, the number of held calls, and why the console's view may be behind."""
    roles, held = asking.token.roles if asking.token else list(Role), await to_thread(asking.watcher.held)
    return {"roles": roles, "held": len(held), "behind": asking.watcher.obstacle}


@routes.add("GET", "/approvals", *_READERS, query=_Page)
async def approvals(asking: Asking) -> Json:
    """The held calls, oldest first, each with the newest decisions of its session."""

    def listed() -> Json:
        held, index = asking.watcher.held(), asking.watcher.index
        calls = [
            held_calls.described(each) | {"context": index.decisions({"session": each.first.session}, 6)[::-1]}
            for each in held[: asking.query.limit]
        ]
        return {"held": calls, "total": len(held)}

    return await to_thread(listed)


@routes.add("POST", "/approvals", Role.APPROVER, takes=Answer, gives=Decision)
async def answer(asking: Asking) -> Decision:
    """Grants or refuses a held call. A grant judges it again, so read the verdict."""
    given: Answer = parsed(asking.body, Answer)
    for _ in range(10):  # the console's view is a moment behind the runtime's
        if shown := held_calls.named(await to_thread(asking.watcher.held), given.session, given.ask):
            break
        await sleep(0.1)
    else:
        recent = await to_thread(asking.log.recent_decisions, given.session)
        raise Refused(404, "not_found", held_calls.why_not_held(recent, given.session, given.ask))
    if given.digest not in (None, shown.newest.digest):
        raise Refused(409, "changed", "The ask has changed since it was listed.")
    by = asking.token.name if asking.token else "console"
    # With a signature, `by` must be its key's name in the policy.
    is_named = any(by in each.policy.settings.approvers for each in asking.watcher.applied[-1:])
    event = {"type": "approval", "session": given.session, "ask": given.ask, "approved": given.approved}
    signer = {"by": by if is_named or given.signature is None else None, "signature": given.signature}
    decision = await asking.log.check(event | {name: value for name, value in signer.items() if value})
    return structs.replace(decision, obligations=masked(decision.obligations))


@routes.add("GET", "/decisions", *_READERS, query=_Filters)
async def decisions(asking: Asking) -> Json:
    """Recent decisions, newest first. `before` takes the `id` of the last one of a page."""
    filters = {name: value for name, value in structs.asdict(asking.query).items() if value is not None}
    return {"decisions": await to_thread(asking.watcher.index.decisions, filters, filters.pop("limit"))}


@routes.add("GET", "/session", *_READERS, query=_Session)
async def session(asking: Asking) -> Json:
    """A session's lasting fields, its spend, and what its memories hold."""
    found = await to_thread(asking.watcher.index.session, asking.query.session)
    if found is None:
        raise Refused(404, "not_found", "There is no such session in the recent history.")
    return found | {"memory": await to_thread(asking.watcher.remembered, asking.query.session)}


@routes.add("GET", "/spend", *_READERS)
async def spend(asking: Asking) -> Json:
    """Spend by day, and the largest spenders against each budget of the policy."""
    index, rules = asking.watcher.index, [rule for each in asking.watcher.applied[-1:] for rule in each.policy.rules]

    def summed() -> Json:
        budgets = [
            {"rule": rule.name, "mode": rule.mode, "scope": rule.scope, **ceiling._asdict()}
            | {"spenders": index.spenders(ceiling, rule.workspace)}
            for rule in rules
            if rule.enabled and (ceiling := rule.kind.ceiling())
        ]
        return {"budgets": budgets, "days": index.days()}

    return await to_thread(summed)


@routes.add("GET", "/policies", *_READERS)
async def history(asking: Asking) -> Json:
    """The policy in force, each of its rules with its recent hits, and every policy that was applied."""
    applied, hits = asking.watcher.applied, await to_thread(asking.watcher.index.hits)
    rules: dict[str, Json] = {
        rule.name: {"name": rule.name, "kind": rule.kind_name, "mode": rule.mode if rule.enabled else "off", "hits": []}
        for each in applied[-1:]
        for rule in each.policy.rules
    }
    for hit in hits:
        rules.get(hit.pop("rule"), {"hits": []})["hits"].append(hit)
    written = masked(applied[-1].policy.written) if applied else None
    return {"policy": written, "rules": list(rules.values()), "history": described(applied)}


@routes.add("GET", "/policies/catalog", *_READERS)
async def catalog(asking: Asking) -> Json:
    """Every kind with its parameters' schema, the known tools, and the signals of conditions."""
    return catalogue()


@routes.add("POST", "/policies/check", Role.ADMIN, takes=str)
async def check_policy(asking: Asking) -> Json:
    """Checks a policy in YAML or JSON. An invalid one gets 400."""
    policy, warnings = await _checked(asking.body)
    return {"digest": policy.digest, "warnings": warnings}


@routes.add("POST", "/policies", Role.ADMIN, takes=str)
async def apply_policy(asking: Asking) -> Json:
    """Applies a policy in YAML or JSON. An invalid one gets 400, and changes nothing."""
    policy, warnings = await _checked(asking.body)
    offset, changes = await to_thread(asking.log.apply, policy, asking.token.name if asking.token else None)
    return {"digest": policy.digest, "warnings": warnings, "offset": offset, "changes": changes}


async def _checked(body: bytes) -> tuple[Policy, list[str]]:
    try:
        return await to_thread(checked_with_warnings, body.decode("utf-8-sig"), "policy")
    except (PolicyError, UnicodeError) as error:
        raise Refused(400, "invalid_policy", str(error)) from None
