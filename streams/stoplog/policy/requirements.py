"""A rule's `approval`: whose grants release its asks."""

from typing import Annotated

from msgspec import Meta, Struct, field

from stoplog.records.decisions import Requirement
from stoplog.rules.settings import Settings, Text
from stoplog.rules.validation import InvalidPolicy, Problem, unknown


class WrittenApproval(Struct):
    people: Annotated[list[Text], Meta(min_length=1)] | None = field(default=None, name="from")
    quorum: Annotated[int, Meta(ge=1, le=20)] = 1
    not_requester: bool = False


def compile_requirement(rule: str, written: WrittenApproval, settings: Settings) -> Requirement:
    """Raises `InvalidPolicy` if nobody could ever meet it, or if one person could count twice."""
    people = sorted({name for entry in written.people or () for name in settings.groups.get(entry, [entry])})
    if written.people is not None and (count := len({name.casefold() for name in people})) < written.quorum:
        strangers = [entry for entry in written.people if entry not in settings.groups]
        hint = f" ({unknown('group', strangers[0], settings.groups)})" if strangers and settings.groups else ""
        raise InvalidPolicy([Problem(("quorum",), f"the quorum is {written.quorum}, and `from` names {count}{hint}")])
    if len(set(settings.approvers.values())) < len(settings.approvers):
        raise InvalidPolicy([Problem((), "two names in `approvers` have one key, so one person could count twice")])
    return Requirement(rule, written.quorum, tuple(people), written.not_requester)


def may_answer(requirement: Requirement, person: str, requester: str | None) -> bool:
    """A name must be spelled as it is listed, but no other case makes a requester someone else."""
    is_requester = person.casefold() == (requester or "").casefold()
    return (person in requirement.people or not requirement.people) and not (requirement.not_requester and is_requester)


def grants_towards(requirement: Requirement, granted_by: list[str], requester: str | None) -> int:
    return len({name.casefold() for name in granted_by if may_answer(requirement, name, requester)})


def is_met(requirement: Requirement, granted_by: list[str], requester: str | None) -> bool:
    return grants_towards(requirement, granted_by, requester) >= requirement.quorum


def implies(one: Requirement, other: Requirement) -> bool:
    """Whether all who meet the one meet the other too."""
    is_narrower = not other.people or (bool(one.people) and set(one.people) <= set(other.people))
    return is_narrower and one.quorum >= other.quorum and one.not_requester >= other.not_requester
