"""`setup`, `trust`, `doctor` and `console`: stoplog on one machine."""

import html
import os
import shlex
import subprocess
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, confirm

from stoplog.cli.options import JsonOption, confirmed, load_policy
from stoplog.cli.printing import announce, emit, say, show
from stoplog.cli.runtimes import ApprovalTimeout, Timeout, UrlOption, WaitOption
from stoplog.hooks.command import RUNTIMES
from stoplog.hooks.command_options import TIMEOUT, longest_hook
from stoplog.host import places
from stoplog.host.atomic import write_whole
from stoplog.host.files import InputError

if TYPE_CHECKING:
    from stoplog.hooks.setup import SettingsEdit

commands = Typer()


class Offline(StrEnum):
    DENY = "deny"
    ALLOW = "allow"
    LOCAL = "local"


@commands.command()
def setup(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help=f"Any of {', '.join(RUNTIMES)}. By default, all that are found."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Make the changes without asking.")] = False,
    remove: Annotated[bool, Option("--remove", help="Remove the hooks, and stop the engine.")] = False,
    managed: Annotated[bool, Option("--managed", help="Write the settings that a user cannot override.")] = False,
    url: UrlOption = None,
    offline: Annotated[
        Offline, Option(help="With --url: what happens while the gateway does not answer.")
    ] = Offline.DENY,
    workspace: Annotated[str | None, Option(metavar="NAME", help="The workspace that the hooks name.")] = None,
    wait: WaitOption = False,
    timeout: Timeout = TIMEOUT,
    approval_timeout: ApprovalTimeout = 60,
    json: JsonOption = False,
) -> None:
    """Guard the coding agents on this machine. It needs no Kafka, and can be run again."""
    from stoplog.client.gateway import Gateway
    from stoplog.hooks.setup import HookSpec, SettingsEdit, hook_words, text_of
    from stoplog.local import installation as local

    if strangers := [name for name in agents or () if name not in RUNTIMES]:
        raise InputError(f"stoplog has no hook for {strangers[0]!r}. It has hooks for {', '.join(RUNTIMES)}.")
    names = list(dict.fromkeys(agents or (RUNTIMES if remove else local.found_runtimes())))
    if not names:
        raise InputError(f"No coding agent was found. Name yours as one of {', '.join(RUNTIMES)}.")
    if url is None and offline != Offline.DENY:
        raise InputError("--offline says what happens without a gateway, so it needs --url.")
    try:
        Gateway(url or "http://localhost", None, TIMEOUT)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    # Managed settings are every user's, and each user's hook then reads that user's own $STOPLOG_TOKEN.
    token, token_file = (
        None if managed or not url else os.environ.get("STOPLOG_TOKEN"),
        places.settings("gateway.token"),
    )
    arguments = [f"--url={url}", f"--offline={offline}"] if url else ["--local"]
    arguments += [f"--token-file={token_file}"] * bool(url and not managed and (token or os.path.exists(token_file)))
    arguments += [f"--workspace={workspace}"] if workspace else []
    arguments += ["--wait"] * wait + [f"--timeout={timeout:g}", f"--approval-timeout={approval_timeout:g}"]
    seconds = round(longest_hook(approval_timeout, timeout)) + 5
    hooks = [HookSpec(name, None if remove else hook_words(name, arguments), seconds, managed) for name in names]
    before, policy = local.recorded(), Path(places.policy(False))
    changes = [(each.runtime, change) for each in hooks for change in local.changes_for(each)]
    if not remove and not url and not policy.exists():
        changes.append(("policy", SettingsEdit(policy, None, local.POLICY)))
    elif remove and not agents and text_of(policy) == local.POLICY:
        changes.append(("policy", SettingsEdit(policy, local.POLICY, None)))
    _make(changes, yes, json)
    kept = [each for each in before.hooks if (each.runtime not in names or each.managed != managed)]
    local.record(local.Installation(1, kept + hooks * (not remove), before.url if remove else url))
    if token and not remove:
        write_whole(token_file, token.encode(), private=True)
    if not remove:
        if not os.path.exists(places.engine(False, places.PIPE)):  # another installation's engine may take no hooks
            local.end_engines()
        say(f"Restart {', '.join(names)} to load the hooks. `stoplog doctor` checks that they work.")
        if not url and not json:
            _offer_a_look_back(policy)
    elif not kept:
        local.end_engines()
        Path(token_file).unlink(missing_ok=True)
        say(f"The hooks are removed, and the engine has stopped. Its log is still in {places.state()}.")
        if policy.exists():
            say(f"Your policy is still in {policy}.")


def _make(changes: "list[tuple[str, SettingsEdit]]", yes: bool, as_json: bool) -> None:
    for about, change in changes:
        does = "create" if change.before is None else "delete" if change.after is None else "edit"
        announce(as_json, {"about": about, "change": does, "path": str(change.path)}, f"{about}: {does} {change.path}")
    if not changes:
        say("Nothing needs to change.")
    else:
        confirmed("Make these changes?", yes)
    for _, change in changes:
        change.make()


def _offer_a_look_back(policy: Path) -> None:
    """Transcripts are private, so none is opened without a yes to this very question."""
    homes = (("CLAUDE_CONFIG_DIR", ".claude", "projects"), ("CODEX_HOME", ".codex", "sessions"))
    found = (Path(os.environ.get(variable) or Path.home() / home, folder) for variable, home, folder in homes)
    if folders := [str(each) for each in found if each.is_dir()]:
        words = ["diff", "--policy", str(policy), *folders]
        question = "Read your past transcripts, and show what this policy would have stopped?"
        if sys.stdin.isatty() and confirm(question, err=True):
            subprocess.run([sys.executable, "-P", "-m", "stoplog", *words], check=False)
        else:
            say(f"To see what this policy would have stopped in your past sessions, run `stoplog {shlex.join(words)}`.")


@commands.command()
def trust(
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="In the project. By default, this one.")] = Path(),
    yes: Annotated[bool, Option("--yes", "-y", help="Trust it without asking.")] = False,
    remove: Annotated[bool, Option("--remove", help="Withdraw the trust.")] = False,
) -> None:
    """Let a project's .stoplog.yaml loosen and change your policy there, until the file changes."""
    from stoplog.local import projects
    from stoplog.policy.applied import changes
    from stoplog.policy.project_file import ProjectFile
    from stoplog.saving.repository import project_path_of

    project, users_file = project_path_of(str(folder)), Path(places.policy(False))
    if remove:
        projects.trust(project, None)
        return say(f"The policy of {project} can only ask and deny.")
    file = ProjectFile.of(project)
    show(f"{file.document.source}: {changes(load_policy(users_file), file.trusted(users_file))}.")
    if sys.stdin.isatty():
        confirmed("Trust this file?", yes)
    projects.trust(project, file)
    return say(f"It is trusted in {project} until it changes.")


@commands.command()
def doctor(json: JsonOption = False) -> None:
    """Send a probe through each hook that `setup` installed, and say what is wrong and how to mend it."""
    from stoplog.local.doctor import examine
    from stoplog.local.installation import recorded

    is_well = True
    for finding in examine(recorded()):
        is_well &= finding.ok
        line = f"{'ok' if finding.ok else 'WRONG':5}  {finding.about}: {finding.message}"
        emit(finding._asdict()) if json else show(line, "allow" if finding.ok else "deny")
    raise Exit(0 if is_well else 1)


@commands.command()
def console(
    browser: Annotated[bool, Option(help="Open the address in a browser, besides printing it.")] = True,
    offline: Annotated[
        bool, Option("--offline", help="Show what was decided while the gateway did not answer.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Open the local engine's console, signed in."""
    import webbrowser

    from stoplog.client.gateway import NoAnswer, Refusal
    from stoplog.hooks.engines import LocalEngine
    from stoplog.local.installation import recorded

    if (url := recorded().url) and not offline:
        raise InputError(f"This machine's hooks use a gateway, so their console is at {url}.")
    engine = LocalEngine("console", TIMEOUT, offline)
    try:
        engine.ask("policy", None, TIMEOUT)
    except (NoAnswer, Refusal) as error:
        raise InputError(f"The engine did not answer ({error}). Run `stoplog doctor`.") from None
    address = f"{Path(places.engine(offline, 'url')).read_text()}/#token={engine.token}"
    announce(json, {"url": address}, f"The console is at {address}")
    if browser:
        # Through a private file: other users can read a browser's arguments.
        page = places.engine(offline, "token.html")
        refresh = f'<meta http-equiv="refresh" content="0; url={html.escape(address)}">'
        write_whole(page, refresh.encode(), private=True)
        webbrowser.open(Path(page).as_uri())
