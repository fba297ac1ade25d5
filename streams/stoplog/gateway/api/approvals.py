"""Held calls, and answering them."""

from asyncio import gather, to_thread
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from stoplog.client.client import recheck_of
from stoplog.client.open_asks import OpenAsk
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.index.finding import Filters
from stoplog.gateway.index.words import searchable, terms_of
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import READERS, Role
from stoplog.history.views.held import described, named, real_args
from stoplog.history.views.showing import author, masked
from stoplog.host.clock import wall_clock
from stoplog.kernel.overrides import NO_OVERRIDES
from stoplog.records.canonical import canonical
from stoplog.records.decisions import Decision
from stoplog.records.events import Id, Name, Note
from stoplog.records.intake import fields_of
from stoplog.rules.reason import backticked

routes = Routes()

NewArguments = Annotated[dict[str, Any], Meta(description="All of the new arguments, with masked ones as listed.")]


class Answer(Struct, forbid_unknown_fields=True):
    session: Id
    ask: Id
    approved: bool
    digest: Annotated[str | None, Meta(description="As listed. If the ask has changed since, it is refused.")] = None
    signature: Name | None = None
    reason: Note | None = None
    remember: Literal["session"] | None = None
    by: Annotated[Name | None, Meta(description="With a token, it can only name the owner of the signing key.")] = None
    args: NewArguments | None = None


class ProposedChange(Struct, forbid_unknown_fields=True):
    session: Id
    ask: Id
    args: NewArguments


class _Held(Struct, forbid_unknown_fields=True):
    limit: Annotated[int, Meta(ge=1, le=1_000)] = 100
    skip: Annotated[int, Meta(ge=0)] = 0
    brief: Annotated[bool, Meta(description="Leaves out the arguments and the context.")] = False
    session: str | None = None
    ask: str | None = None
    workspace: str | None = None
    agent: str | None = None
    user: str | None = None
    project: str | None = None
    tool: str | None = None
    rule: str | None = None
    text: str | None = None


def visible_asks(request: ApiRequest) -> list[OpenAsk]:
    return [ask for ask in request.watcher.held() if request.caller.reaches(ask.subject.workspace)]


@routes.add("GET", "/approvals", *READERS, query=_Held, watches=True)
async def approvals(request: ApiRequest) -> Json:
    """The held calls, oldest first, each with the newest decisions of its session; and the latest answers."""
    query: _Held = request.query

    def shown(ask: OpenAsk) -> Json:
        call = _described(ask) | {"later": request.finder.sent_since(ask.newest)}
        if query.brief:
            return call | {"args": None, "first_args": None}
        return call | {"context": request.finder.decisions(Filters(session=ask.first.session, limit=6))[::-1]}

    def listed() -> Json:
        behind = request.watcher.obstacle
        with request.watcher.database.lock:  # so that a call is either held or answered
            held, ended = visible_asks(request), list(request.watcher.asks.answers.values())
        held = [ask for ask in held if _matches(ask, query)]
        answers = [each.described for each in ended if request.caller.reaches(each.subject.workspace)]
        answers = [each for each in answers if query.session in (None, each["session"])][-query.limit :]
        page = list(map(shown, held[query.skip : query.skip + query.limit]))
        return {"held": page, "total": len(held), "answers": answers, "behind": behind}

    return await to_thread(listed)


def _described(ask: OpenAsk) -> Json:
    """Masking a long call takes a while, and the console asks every second."""
    if ask.shown is None or ask.shown["digest"] != ask.newest.digest:
        ask.shown = described(ask)
    return ask.shown


def _matches(ask: OpenAsk, query: _Held) -> bool:
    call, who = _described(ask), ask.subject
    words = [call["session"], call["ask"], who.agent, who.user, who.workspace, call["tool"], *call["reasons"]]
    text = searchable(masked([call["args"], *words])) if query.text else ""
    return (
        query.session in (None, call["session"])
        and query.ask in (None, call["ask"], *ask.callers)
        and query.workspace in (None, who.workspace)
        and query.agent in (None, who.agent)
        and query.user in (None, who.user)
        and query.project in (None, call["subject"]["project"])
        and query.tool in (None, call["tool"])
        and query.rule in (None, *call["rules"])
        and all(term in text for term in terms_of(query.text or ""))
    )


@routes.add("POST", "/approvals", Role.APPROVER, takes=Answer, gives=Decision, watches=True)
async def answer(request: ApiRequest) -> Decision:
    """Grants or refuses a held call. A grant judges it again, so read the verdict."""
    given: Answer = request.parsed(Answer)
    ask = await to_thread(_held, request, given)
    if given.digest not in (None, *ask.digests):
        raise Refused(409, "changed", "The ask has changed since it was listed. Read it again.")
    event: Json = {"type": "approval", "session": given.session, "ask": given.ask, "approved": given.approved}
    if given.args is not None and not given.approved:
        raise Refused(400, "invalid_request", "Only an approval can change a call's arguments.")
    args = None if given.args is None else await to_thread(_unmasked, given.args, real_args(ask))
    event |= {} if args is None else {"args": args}
    more = {"reason": given.reason, "remember": given.remember} | _author(request, given, ask, args)
    decision = await request.log.check(event | {name: value for name, value in more.items() if value})
    await gather(*(request.log.check(recheck_of(each, decision)) for each in decision.frees))  # none may be waiting
    if decision.changed and decision.verdict == "ask":  # its author will read it again at once
        await to_thread(request.watcher.catch_up)
    if decision.error is not None and decision.error.code == "unknown_ask":  # another answer was quicker
        await to_thread(request.watcher.catch_up)
        raise Refused(404, "not_found", await to_thread(_why_not_held, request, given))
    return structs.replace(decision, obligations=masked(decision.obligations))


@routes.add("POST", "/approvals/change", Role.APPROVER, takes=ProposedChange, watches=True)
async def change(request: ApiRequest) -> Json:
    """The line that an approver signs to approve a held call with other arguments. It changes nothing."""
    from stoplog.records.signatures import change_to

    given: ProposedChange = request.parsed(ProposedChange)
    return await to_thread(lambda: {"answer": change_to(_unmasked(given.args, real_args(_held(request, given))))})


def _unmasked(given: Any, real: Any, name: str = "") -> Any:
    """The approver's arguments, with the real value wherever they left one as it was shown."""
    [shown] = masked({name: real}).values()  # a name may be all that marks its value as a secret
    if canonical(given) == canonical(shown):
        return real
    if shown == real:
        return given
    if isinstance(real, dict) and isinstance(given, dict) and shown.keys() == real.keys():
        for key in real.keys() - given.keys():
            _unmasked(None, real[key], key)
        return {key: _unmasked(value, real[key], key) if key in real else value for key, value in given.items()}
    if isinstance(real, list) and isinstance(given, list) and len(real) == len(given):
        return [_unmasked(new, old, name) for new, old in zip(given, real, strict=True)]
    where = f"The argument {backticked(masked(name))}" if name else "An argument's name"
    raise Refused(400, "cannot_change", f"{where} holds a masked value, so it cannot be changed.")


def _held(request: ApiRequest, given: Answer | ProposedChange) -> OpenAsk:
    if (ask := named(visible_asks(request), given.session, given.ask)) is None:
        if not request.watcher.catch_up():  # its view is a moment behind the runtime's
            raise Refused(503, "unavailable", "The server is behind, and does not know that call yet. Try again.")
        ask = named(visible_asks(request), given.session, given.ask)
    if ask is None:
        raise Refused(404, "not_found", _why_not_held(request, given))
    return ask


def _author(request: ApiRequest, given: Answer, ask: OpenAsk, args: Json | None) -> dict[str, str | None]:
    """A signature names its own author. Otherwise a gateway that the policy lists vouches for a known caller."""
    from stoplog.records.signatures import change_to, is_signed, public_key_of, sign

    caller, key, policy = request.caller, request.services.key, request.watcher.policy
    assert policy is not None
    said = given.approved if args is None else change_to(args)
    if given.signature is not None:
        digests, approvers = [each or "" for each in ask.digests], policy.settings.approvers
        owners = (name for name in approvers if is_signed(given.signature, approvers[name], digests, said))
        return {"by": given.by or next(owners, caller.name), "signature": given.signature}
    if not caller.is_proven:
        return {"by": given.by or caller.name}
    if given.by not in (None, caller.name):
        raise Refused(403, "forbidden", f"Your token can answer only as {backticked(caller.name or '')}.")
    public = key and public_key_of(key)
    gateway = next((name for name, listed in policy.settings.gateways.items() if listed == public), None)
    signature = key and gateway and sign(key, given.digest or ask.newest.digest or "", said, caller.name)
    return {"by": caller.name, "gateway": gateway, "signature": signature or None}


def _why_not_held(request: ApiRequest, given: Answer | ProposedChange) -> str:
    session, call = given.session, f"The call {backticked(given.ask)}"
    ended = request.watcher.asks.answers.get((session, given.ask))
    if ended is not None and request.caller.reaches(ended.subject.workspace):
        answer = ended.described
        deed = "withdrawn" if answer["withdrawn"] else "approved" if answer["approved"] else "refused"
        by = f" by {author(answer['by'], answer['proven'] and answer['by'])}" if answer["by"] else ""
        return f"{call} was answered at {answer['time']}: {answer['verdict']}. It was {deed}{by}."
    first = next(iter(request.finder.decisions(Filters(session=session, event=given.ask))[::-1]), None)
    if first is None:
        return f"The session {backticked(session)} has no recent call {backticked(given.ask)}. Check both names."
    if first["verdict"] == "allow":
        return f"{call} was allowed, and never waited."
    if first["verdict"] == "deny":
        return f"{call} was denied, and a denial cannot be approved. {first['reason']}"
    return f"{call} has expired, or was answered with the call that it repeats."


def halted_asks(request: ApiRequest) -> list[tuple[OpenAsk, str]]:
    """Each with the id of its halt."""
    overrides, now, found = NO_OVERRIDES.after(request.log.overrides()), wall_clock(), []
    for ask in request.watcher.held():
        in_force = overrides.in_force(ask.first.session or "", ask.subject, now)
        if in_force and (halt := in_force.halt("tool_call", fields_of(ask.event).get("tool"))):
            found.append((ask, halt.id))
    return found
