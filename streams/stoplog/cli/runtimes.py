"""`hook`, and the options by which runtimes reach the engine."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from stoplog.cli.options import Brokers, KafkaConfig, Prefix
from stoplog.cli.printing import say
from stoplog.client.reporter import APPROVAL_TIMEOUT
from stoplog.hooks.command import RUNTIMES
from stoplog.hooks.command_options import TIMEOUT, longest_hook
from stoplog.kafka.connection import DEFAULT_PREFIX

commands, hooks = (
    Typer(),
    Typer(no_args_is_help=True, help=f"Answer a coding agent's hooks: {', '.join(RUNTIMES)}. `setup` installs them."),
)
commands.add_typer(hooks, name="hook")

UrlOption = Annotated[
    str | None, Option(envvar="STOPLOG_URL", metavar="URL", help="Ask the gateway, with $STOPLOG_TOKEN, and not Kafka.")
]
User = Annotated[str | None, Option(envvar="STOPLOG_USER", metavar="NAME", help="By default your login name.")]
Agent = Annotated[str | None, Option(envvar="STOPLOG_AGENT", metavar="NAME")]
WorkspaceOption = Annotated[str | None, Option(envvar="STOPLOG_WORKSPACE", metavar="NAME")]
ReplyTo = Annotated[str | None, Option(envvar="STOPLOG_REPLY_TO", metavar="NAME", help="Read this reply topic alone.")]
Timeout = Annotated[float, Option(envvar="STOPLOG_TIMEOUT", min=0.1, max=3_600, help="Seconds to wait for a verdict.")]
WaitOption = Annotated[
    bool, Option("--wait", envvar="STOPLOG_WAIT", help="Leave every ask to the console's approvers.")
]
ApprovalTimeout = Annotated[
    float, Option(envvar="STOPLOG_APPROVAL_TIMEOUT", min=0, max=86_400, help="Seconds to wait for an approver.")
]

_DEFAULTS = {"prefix": DEFAULT_PREFIX, "timeout": TIMEOUT, "approval_timeout": APPROVAL_TIMEOUT, "wait": False}


def given(**options: Any) -> dict[str, str]:
    wanted = {name: value for name, value in options.items() if value not in (None, _DEFAULTS.get(name))}
    return {name: str(value.resolve() if isinstance(value, Path) else value) for name, value in wanted.items()}


@hooks.command("claude-code")
def claude_code(
    file: Annotated[Path, Argument(metavar="[FILE]", help="For --install.")] = Path(".claude/settings.json"),
    install: Annotated[bool, Option("--install", help="Add the hook, with these options, to a settings file.")] = False,
    url: UrlOption = None,
    brokers: Brokers = None,
    prefix: Prefix = DEFAULT_PREFIX,
    kafka_config: KafkaConfig = None,
    reply_to: ReplyTo = None,
    user: User = None,
    agent: Agent = None,
    workspace: WorkspaceOption = None,
    timeout: Timeout = TIMEOUT,
    wait: WaitOption = False,
    approval_timeout: ApprovalTimeout = APPROVAL_TIMEOUT,
) -> None:
    """Read one hook's input on stdin and print its answer. With no verdict, a tool call is denied."""
    # Only --install and --help come this way: `main` sends a hook itself past the parser.
    from stoplog.hooks.claude_code.install import in_settings
    from stoplog.hooks.setup import HookSpec, hook_words

    options = given(url=url, brokers=brokers, prefix=prefix, kafka_config=kafka_config, reply_to=reply_to, user=user)
    options |= given(agent=agent, workspace=workspace, timeout=timeout, wait=wait, approval_timeout=approval_timeout)
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    seconds = round(longest_hook(approval_timeout, timeout))
    in_settings(file, HookSpec("claude-code", hook_words("claude-code", arguments), seconds)).make()
    say(f"Added the hook to {file}.")
