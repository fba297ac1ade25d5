"""Hosted Git repositories, reached by MCP tools, `git` or `gh`."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Annotated

from msgspec import Meta, field

from stoplog.calls.services.git_commands import access_of
from stoplog.calls.services.names import GIT, ToolsOf, class_of
from stoplog.calls.services.repositories import (
    BRANCH_KEYS,
    KEYS,
    Access,
    from_fields,
    plain_branch,
    plain_host,
    plain_repository,
)
from stoplog.records.events import ToolCall
from stoplog.rules.context import RuleContext
from stoplog.rules.kind import EveryAgentKind, Finding
from stoplog.rules.reason import Reason, quoted
from stoplog.rules.settings import Settings
from stoplog.rules.shell import commands_of
from stoplog.rules.state import RuleState
from stoplog.text.names import Patterns


class GithubPolicy(EveryAgentKind, kw_only=True):
    """Limits MCP Git tools and the commands `git` and `gh` to listed repositories and branches.

    By default everything may be read and nothing written. Repositories (`owner/name`) match in any case, and
    branches exactly. A call that does not say which repository it means asks, so `git push origin main` always
    does: the rule cannot see where `origin` points. So does a command that cannot be read, and a listed
    repository on a host that is not among `hosts`.
    """

    names = ("github_policy",)
    reads = ("shell",)
    example = """
        policy: {rules: [{kind: github_policy, params: {write_repos: [team/shop], write_branches: ["fix/*"]}}]}
        steps:
          - {type: tool_call, tool: Bash, args: {command: git push git@github.com:team/shop fix/cart}, expect: allow}
          - {type: tool_call, tool: Bash, args: {command: git push git@git.example:team/shop fix/cart}, expect: ask}
          - {type: tool_call, tool: Bash, args: {command: git push git@github.com:team/shop main}, expect: deny}
          - {type: tool_call, tool: mcp__github__merge_pull_request, args: {number: 7}, expect: ask}
    """

    read_all: Annotated[bool, Meta(description="Any repository may be read.")] = True
    read_repos: Annotated[list[str], Meta(description="Patterns to read without `read_all`.")] = field(
        default_factory=list
    )
    write_repos: Annotated[list[str], Meta(description="Patterns to write. They grant no reading.")] = field(
        default_factory=list
    )
    write_branches: Annotated[list[str], Meta(description="Patterns to write. Empty allows all.")] = field(
        default_factory=list
    )
    hosts: Annotated[list[str], Meta(description="Patterns of the hosts that the listed repositories are on.")] = field(
        default_factory=lambda: ["github.com"]
    )

    @cached_property
    def _hosts(self) -> Patterns:
        return Patterns(map(plain_host, self.hosts))

    @cached_property
    def _readable(self) -> Patterns:
        return Patterns(map(plain_repository, self.read_repos))

    @cached_property
    def _writable(self) -> Patterns:
        return Patterns(map(plain_repository, self.write_repos))

    @cached_property
    def _branches(self) -> Patterns:
        return Patterns(map(plain_branch, self.write_branches or ["*"]))

    def only_tools(self, settings: Settings) -> Container[str]:
        return ToolsOf(GIT, self.every_agent, settings.tools_that("run"))

    def check(self, context: RuleContext, state: RuleState) -> Finding | None:
        first_ask = None
        for finding in self._findings(context):
            if finding.verdict == "deny":
                return finding
            first_ask = first_ask or finding
        return first_ask

    def _findings(self, context: RuleContext) -> Iterator[Finding]:
        call = context.event
        assert isinstance(call, ToolCall)
        if call.tool not in context.settings.tools_that("run"):
            writes = class_of(GIT, call.tool) == "write"
            if writes or not self.read_all:
                fields = [(key, value) for key, value in call.args.items() if type(value) is str and value]
                branches: list[str | None] = [value for key, value in fields if key in BRANCH_KEYS]
                yield from self._judged(Access(call.tool, writes, from_fields(fields, KEYS), branches))
            return
        for command in context.read(commands_of):
            if command.unreadable:
                yield Finding("ask", f"The command cannot be read: {command.unreadable}.")
            elif (access := access_of(command)) and (access.writes or not self.read_all):
                yield from self._judged(access)

    def _judged(self, access: Access) -> Iterator[Finding]:
        actor, verb = quoted(access.actor), "write to" if access.writes else "read"
        listed = self._writable if access.writes else self._readable
        known = [repository.name for repository in access.repositories if repository is not None]
        named = (plain_branch(branch) for branch in access.branches if branch is not None and access.writes)
        off_list = next((branch for branch in named if branch not in self._branches), None)
        for repository in known:
            if repository not in listed:
                yield Finding(
                    "deny",
                    Reason("The policy does not allow {} to {} the repository {}.", actor, verb, quoted(repository)),
                )
        if known and off_list is not None:
            yield Finding(
                "deny", Reason("The policy does not allow {} to write to the branch {}.", actor, quoted(off_list))
            )
        for name, host in filter(None, access.repositories):
            if host is not None and host not in self._hosts:
                words = "{} would {} {} on {}, which is not among the rule's `hosts`."
                yield Finding("ask", Reason(words, actor, verb, quoted(name), quoted(host)))
        if not known or None in access.repositories:
            aside = (
                ""
                if off_list is None
                else Reason(", and the branch {} is not one that may be written", quoted(off_list))
            )
            yield Finding("ask", Reason("It is not clear which repository {} would {}{}.", actor, verb, aside))
        elif access.writes and self.write_branches and (not access.branches or None in access.branches):
            yield Finding(
                "ask", Reason("It is not clear which branch of {} {} would write to.", quoted(known[0]), actor)
            )
