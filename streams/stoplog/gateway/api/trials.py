"""Trying a candidate policy, seeing what it changes, and applying it."""

from asyncio import to_thread
from typing import Annotated

from msgspec import Meta, Struct

from stoplog.gateway.api.policies import applying, checked_body
from stoplog.gateway.api.table import ApiRequest, Json, Routes
from stoplog.gateway.refusals import Refused
from stoplog.gateway.roles import Role
from stoplog.gateway.trials import PastedTrial, TriedCandidate
from stoplog.history.trial.nearby_events import AFTER, contexts, events_of_sessions
from stoplog.policy.applied import Origin
from stoplog.records.events import Id, Note
from stoplog.records.limits import POLICY_BYTES

routes = Routes()


class _Pasting(Struct, forbid_unknown_fields=True):
    days: Annotated[int, Meta(ge=1, le=400, description="Earlier events only build up each session's state.")] = 7


class _TrialQuery(Struct, forbid_unknown_fields=True):
    id: str


class _ChangeQuery(Struct, forbid_unknown_fields=True):
    session: Id
    event: Id


class Adopting(Struct, forbid_unknown_fields=True):
    id: str
    digest: Annotated[str, Meta(description="The candidate's, as listed.")]
    replaces: Annotated[str | None, Meta(description="From a dry run. If another is in force, it is refused.")] = None
    message: Note | None = None
    dry_run: bool = False


def _found(request: ApiRequest, name: str) -> TriedCandidate:
    if trial := request.log.pasted.get(name) or request.log.shadows().get(name):
        return trial
    raise Refused(404, "not_found", "There is no such candidate. A pasted one is kept only until the server restarts.")


@routes.add("GET", "/trials", Role.ADMIN, Role.AUDITOR, is_global=True)
async def trials(request: ApiRequest) -> Json:
    """The shadows and the pasted candidates, and how far each has got."""
    found = [*(await to_thread(request.log.shadows)).values(), *reversed(request.log.pasted.values())]
    return {"trials": await to_thread(lambda: [each.state() for each in found])}


@routes.add("POST", "/trials", Role.ADMIN, takes=str, query=_Pasting, is_global=True, limit=POLICY_BYTES)
async def try_policy(request: ApiRequest) -> Json:
    """Begins to compare a policy in YAML or JSON with the decisions of the last days. It applies nothing."""
    policy, warnings = await checked_body(request.body)
    request.log.pasted.add(trial := PastedTrial(policy, request.query.days, request.caller.name, request.log.source))
    return trial.state() | {"warnings": warnings}


@routes.add("GET", "/trials/changes", Role.ADMIN, Role.AUDITOR, query=_TrialQuery, is_global=True)
async def trial_changes(request: ApiRequest) -> Json:
    """A candidate's changes by rule and direction, as `diff` counts them. Ask again until `is_counted` is true."""

    def gathered() -> Json:
        trial = _found(request, request.query.id)
        changes, state = trial.changes(), trial.state()
        in_force = [each.policy.digest for each in request.log.policies()[-1:]]
        return state | changes | {"is_in_force": state["digest"] in in_force}

    return await to_thread(gathered)


@routes.add("GET", "/trials/context", Role.ADMIN, Role.AUDITOR, query=_ChangeQuery, is_global=True, watches=True)
async def trial_context(request: ApiRequest) -> Json:
    """An event whole, between those before and after it, as the report of `diff` shows it."""
    session, event = request.query.session, request.query.event

    def gathered() -> Json:
        source, stretch = request.log.source(), request.finder.stretch(session, event, AFTER)
        events = events_of_sessions(source.narrowed(*stretch[:3]) if stretch else source, [session])
        if (found := contexts({session: {event}}, events).get((session, event))) is None:
            raise Refused(404, "not_found", "The log no longer holds that event.")
        return found._asdict()

    return await to_thread(gathered)


@routes.add("POST", "/trials/apply", Role.ADMIN, takes=Adopting, is_global=True)
async def apply_trial(request: ApiRequest) -> Json:
    """Applies the candidate that was tried. With `dry_run`, it only says what that would change."""
    given: Adopting = request.parsed(Adopting)
    policy = await to_thread(lambda: _found(request, given.id).policy())
    if policy.digest != given.digest:
        raise Refused(409, "changed", "That name belongs to another candidate now. Look at its changes first.")
    in_force = next((each.policy.digest for each in (await to_thread(request.log.policies))[-1:]), None)
    if given.replaces not in (None, in_force) and in_force != policy.digest:
        raise Refused(409, "changed", "Another policy has been applied meanwhile. Look at the difference again.")
    origin = Origin(request.caller.name, given.message)
    return await applying(request, policy, origin, given.dry_run) | {"replaces": in_force}
