"""The file of `serve --notify`: each channel, and what it is told of."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field

from stoplog.gateway.notifying.messages import for_slack, for_teams, for_webhook
from stoplog.gateway.notifying.senders import Mailing, Posting, Sender, SlackBot
from stoplog.host.files import InputError
from stoplog.host.http import is_web_address
from stoplog.policy.document import parse, read_text
from stoplog.policy.policy import describe
from stoplog.records.limits import MIB
from stoplog.rules.validation import InvalidPolicy, Problem, checked

_NonEmpty = Annotated[str, Meta(min_length=1)]
_OneOrMore = _NonEmpty | Annotated[list[_NonEmpty], Meta(min_length=1)]
_SERVICES = ("slack", "slack_bot", "teams", "mail", "webhook")


class _WrittenBot(Struct, forbid_unknown_fields=True):
    token: _NonEmpty
    channel: _NonEmpty
    api: _NonEmpty = "https://slack.com/api"


class _WrittenMail(Struct, forbid_unknown_fields=True):
    server: _NonEmpty
    to: _OneOrMore
    sender: _NonEmpty = field(name="from")
    password: str | None = None


class _WrittenChannel(Struct, forbid_unknown_fields=True):
    workspace: _OneOrMore | None = None
    rule: _OneOrMore | None = None
    group: _OneOrMore | None = None
    types: tuple[Literal["held", "halt", "budget"], ...] = ("held", "halt", "budget")
    slack: str | None = None
    slack_bot: _WrittenBot | None = None
    teams: str | None = None
    mail: _WrittenMail | None = None
    webhook: str | None = None


class _WrittenChannels(Struct, forbid_unknown_fields=True):
    channels: Annotated[list[_WrittenChannel], Meta(min_length=1)]


class Occasion(NamedTuple):
    """What a message is about. With `is_for_all`, it concerns every workspace."""

    type: str
    workspace: str | None
    rules: Collection[str] = ()
    groups: Collection[str] = ()
    is_for_all: bool = False


class Channel(NamedTuple):
    """An empty list of names limits nothing. `name` is for the log."""

    name: str
    sender: Sender
    types: Collection[str] = ("held", "halt", "budget")
    workspaces: Collection[str] = ()
    rules: Collection[str] = ()
    groups: Collection[str] = ()

    def wants(self, occasion: Occasion) -> bool:
        return (
            occasion.type in self.types
            and (not self.workspaces or occasion.is_for_all or occasion.workspace in self.workspaces)
            and (not self.rules or any(rule in self.rules for rule in occasion.rules))
            and (not self.groups or any(group in self.groups for group in occasion.groups))
        )


def plain_webhook(url: str) -> Channel:
    if not is_web_address(url):
        raise InputError("--webhook must be an http or https URL.")
    return Channel("the webhook", Posting(url, for_webhook))


def channels_in(path: Path) -> list[Channel]:
    document = parse(read_text(path, MIB), str(path))
    if not isinstance(document.value, dict):
        raise InputError(f"{path}: the file must hold `channels`, with a list of at least one channel.")
    try:
        written = checked(_with_variables(document.value, ()), _WrittenChannels).channels
        return [_channel(each, index, document.locate(("channels", index))) for index, each in enumerate(written)]
    except InvalidPolicy as invalid:
        raise InputError(describe(document, invalid.problems)) from None


def _with_variables(value: Any, path: tuple[str | int, ...]) -> Any:
    """A value that is `$NAME` or `${NAME}` comes from the environment. A key left empty would limit nothing."""
    if isinstance(value, dict):
        return {name: _with_variables(child, (*path, name)) for name, child in value.items()}
    if isinstance(value, list):
        return [_with_variables(child, (*path, index)) for index, child in enumerate(value)]
    if value is None and path:
        raise InvalidPolicy([Problem(path, "this has no value")])
    if isinstance(value, str) and (found := re.fullmatch(r"\$\{?([A-Za-z_]\w*)\}?", value)):
        if not os.environ.get(found[1]):
            raise InvalidPolicy([Problem(path, f"the environment variable {found[1]} is not set")])
        return os.environ[found[1]].strip()
    return value


def _channel(written: _WrittenChannel, index: int, place: str) -> Channel:
    try:
        sender = _sender(written)
    except ValueError as error:
        raise InvalidPolicy([Problem(("channels", index), str(error))]) from None
    limits = map(_listed, (written.workspace, written.rule, written.group))
    return Channel(f"the channel at {place}", sender, written.types, *limits)


def _sender(written: _WrittenChannel) -> Sender:
    if sum(getattr(written, name) is not None for name in _SERVICES) != 1:
        raise ValueError(f"a channel needs exactly one of {', '.join(_SERVICES)}")
    if mail := written.mail:
        server, addresses = urlsplit(mail.server), [mail.sender, *_listed(mail.to)]
        if server.scheme not in ("smtp", "smtps") or not server.hostname or server.port == 0:
            raise ValueError("`server` must be like smtp://USER@mail.example.com:587, or start with smtps://")
        if not all(re.fullmatch(r"[^@]*[^@\s]@[\w.-]+>?", each) and each.isprintable() for each in addresses):
            raise ValueError("`from` and each of `to` must be one mail address")
        return Mailing(mail.server, mail.sender, addresses[1:], mail.password)
    bot = written.slack_bot
    url = bot.api if bot else written.slack or written.teams or written.webhook or ""
    if not is_web_address(url):
        raise ValueError("the channel's address must be an http or https URL")
    if bot and not re.fullmatch("[!-~]+", bot.token):
        raise ValueError("the bot's token must be one word of ASCII")
    if bot:
        return SlackBot(url, bot.token, bot.channel)
    form = for_slack if written.slack else for_teams if written.teams else for_webhook
    return Posting(url, form, tells_answers=form is for_webhook)


def _listed(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []
