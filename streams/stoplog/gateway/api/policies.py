"""Reading, checking and applying policies."""

import difflib
from asyncio import to_thread
from typing import Annotated

import yaml
from msgspec import Meta, Struct

from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.callers import Caller
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import READERS, Role
from stoplog.history.views.showing import masked
from stoplog.host.clock import wall_clock
from stoplog.policy.applied import Origin, changes, described
from stoplog.policy.catalogue import catalogue
from stoplog.policy.checking import checked_with_warnings
from stoplog.policy.document import PolicyError
from stoplog.policy.policy import Policy
from stoplog.records.clock import DAY, stamp
from stoplog.records.events import Name, Note
from stoplog.records.limits import POLICY_BYTES

routes = Routes()


class _Applying(Struct, forbid_unknown_fields=True):
    message: Note | None = None
    commit: Name | None = None
    dry_run: bool = False


class _Hits(Struct, forbid_unknown_fields=True):
    days: Annotated[int, Meta(ge=1, le=400, description="Of hits, in UTC, with today.")] = 7


class _VersionQuery(Struct, forbid_unknown_fields=True):
    offset: int
    against: Annotated[int | None, Meta(description="By default, the one before.")] = None


def as_seen_by(caller: Caller, policy: Policy) -> Policy:
    """Without the rules of the workspaces that the caller does not reach."""
    rules = [rule.written for rule in policy.rules if rule.workspace is None or caller.reaches(rule.workspace)]
    if len(rules) == len(policy.rules):
        return policy
    hidden = {rule.name for rule in policy.rules if rule.written not in rules}
    agents = {
        name: {"guardrails": [each for each in entry.guardrails if each not in hidden]}
        for name, entry in policy.settings.agents.items()
    }
    return Policy.from_mapping(policy.written | {"rules": rules} | ({"agents": agents} if agents else {}))


async def visible_policy(request: ApiRequest) -> Policy:
    """The one in force, as the caller sees it."""
    if not (applied := await to_thread(request.log.policies)):
        raise Refused(404, "not_found", "No policy has been applied.")
    return await to_thread(as_seen_by, request.caller, applied[-1].policy)


def difference(before: Policy | None, after: Policy) -> list[str]:
    """The lines of a unified diff, without its two headings."""
    old, new = (
        yaml.safe_dump(masked(each.written), sort_keys=False, allow_unicode=True).splitlines() if each else []
        for each in (before, after)
    )
    return list(difflib.unified_diff(old, new, lineterm="", n=4))[2:]


@routes.add("GET", "/policy", Role.RUNTIME, Role.ADMIN)
async def policy(request: ApiRequest) -> Json:
    """The policy in force, as it was written, for a runtime that decides by it while the gateway is out of reach."""
    seen = await visible_policy(request)
    return {"digest": seen.digest, "policy": seen.written}


@routes.add("GET", "/policies", *READERS, query=_Hits, watches=True)
async def history(request: ApiRequest) -> Json:
    """The policy in force, each of its rules with its recent hits, and every policy that was applied."""

    def gathered() -> Json:
        applied, since = request.watcher.applied, stamp(wall_clock() - (request.query.days - 1) * DAY)[:10]
        seen = as_seen_by(request.caller, applied[-1].policy) if applied else None
        rules: dict[tuple[str, str], Json] = {
            (rule.name, rule.kind_name): {"name": rule.name, "kind": rule.kind_name, "hits": []}
            | {"mode": rule.mode if rule.enabled else "off", "expires": rule.expires and stamp(rule.expires)}
            | {"why_not_exempt": rule.why_not_exempt, "is_budget": bool((c := rule.kind.ceiling()) and c.limit)}
            for rule in (seen.rules if seen else ())
        }
        for hit in request.finder.hit_counts(since):
            rules.get((hit.pop("rule"), hit.pop("kind")), {"hits": []})["hits"].append(hit)
        return {
            "policy": seen and masked(seen.written),
            "rules": list(rules.values()),
            "history": described(applied) if request.caller.workspaces is None else [],
            "hits_since": since,
        }

    return await to_thread(gathered)


@routes.add("GET", "/policies/history", Role.ADMIN, Role.AUDITOR, is_global=True)
async def versions(request: ApiRequest) -> Json:
    """Every policy that was applied, oldest first, each as it was written and so not masked."""
    applied = await to_thread(request.log.policies)
    entries = zip(described(applied), applied, strict=True)
    return {"history": [entry | {"policy": each.policy.written} for entry, each in entries]}


@routes.add("GET", "/policies/diff", *READERS, query=_VersionQuery, is_global=True)
async def policy_diff(request: ApiRequest) -> Json:
    """What sets one applied policy apart from another, as the lines of a unified diff."""
    found, wanted = {each.offset: each.policy for each in await to_thread(request.log.policies)}, request.query
    if missing := {wanted.offset, wanted.against} - {*found, None}:
        raise Refused(404, "not_found", f"There is no policy at offset {missing.pop()}.")
    against = (
        max((each for each in found if each < wanted.offset), default=-1) if wanted.against is None else wanted.against
    )
    return {"lines": await to_thread(difference, found.get(against), found[wanted.offset])}


@routes.add("GET", "/policies/catalog", *READERS)
async def catalog(request: ApiRequest) -> Json:
    """Every kind with its parameters' schema, the known tools, and the signals of conditions."""
    return catalogue()


@routes.add("POST", "/policies/check", Role.ADMIN, takes=str)
async def check_policy(request: ApiRequest) -> Json:
    """Checks a policy in YAML or JSON. An invalid one gets 400."""
    policy, warnings = await checked_body(request.body)
    return {"digest": policy.digest, "warnings": warnings}


@routes.add("POST", "/policies", Role.ADMIN, takes=str, query=_Applying, is_global=True, limit=POLICY_BYTES)
async def apply_policy(request: ApiRequest) -> Json:
    """Applies a policy in YAML or JSON. An invalid one gets 400, and changes nothing. So does `dry_run`."""
    (policy, warnings), wanted = await checked_body(request.body), request.query
    origin = Origin(request.caller.name, wanted.message, wanted.commit)
    return await applying(request, policy, origin, wanted.dry_run) | {"warnings": warnings}


async def applying(request: ApiRequest, policy: Policy, origin: Origin, is_dry_run: bool) -> Json:
    checked = {"digest": policy.digest}
    if is_dry_run:
        before = next((each.policy for each in (await to_thread(request.log.policies))[-1:]), None)
        made = None if before and before.digest == policy.digest else changes(before, policy)
        return checked | {"offset": None, "changes": made, "lines": await to_thread(difference, before, policy)}
    offset, made = await to_thread(request.log.apply, policy, origin)
    return checked | {"offset": offset, "changes": made}


async def checked_body(body: bytes) -> tuple[Policy, list[str]]:
    try:
        return await to_thread(checked_with_warnings, body.decode("utf-8-sig"), "policy")
    except (PolicyError, UnicodeError) as error:
        raise Refused(400, "invalid_policy", str(error)) from None
