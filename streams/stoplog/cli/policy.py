"""`stoplog policy …`."""

import json as standard_json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from stoplog.cli.options import JsonOption, load_policy
from stoplog.cli.printing import emit, say, show, table
from stoplog.cli.suggest import suggest
from stoplog.cli.where import Where, located
from stoplog.host.files import STDIN, InputError, replace_file
from stoplog.records.failures import PolicyError
from stoplog.records.limits import POLICY_BYTES
from stoplog.text.display import counted

commands, group = Typer(), Typer(no_args_is_help=True, help="Write, check, test and apply policies.")
commands.add_typer(group, name="policy")
group.command()(suggest)

Files = Annotated[list[Path], Argument(metavar="FILE…")]


class Starter(StrEnum):
    CODING = "coding"
    ASSISTANT = "assistant"


@group.command()
def init(
    file: Annotated[Path, Argument(metavar="[FILE]", help="Or - for stdout.")] = Path("policy.yaml"),
    starter: Annotated[Starter, Option(help="For a coding agent, or one with customers' data.")] = Starter.CODING,
) -> None:
    """Write a starter policy, with its comments."""
    from stoplog.policy.starters.texts import starter_text

    if file == STDIN:
        print(starter_text(starter), end="")
        return
    try:
        with file.open("x", encoding="utf-8") as written:
            written.write(starter_text(starter))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    say(f"Wrote {file}.")


@group.command()
def check(files: Files, json: JsonOption = False) -> None:
    """Check policies whole, and warn of what is legal but surely a mistake."""
    from stoplog.policy.checking import checked_with_warnings
    from stoplog.policy.document import read_text

    refused = False
    for file in files:
        try:
            policy, warnings = checked_with_warnings(read_text(file, POLICY_BYTES), str(file), file.parent)
        except PolicyError as error:
            refused = True
            say(str(error))
            if json:
                emit({"file": str(file), "ok": False, "problems": str(error).splitlines()})
            continue
        if json:
            emit({"file": str(file), "ok": True, "digest": policy.digest, "warnings": warnings})
        else:
            for warning in warnings:
                show(f"warning: {warning}")
            show(f"{file}: {counted(len(policy.rules), 'rule')}, {policy.digest}")
    if refused:
        raise Exit(2)


@group.command()
def test(
    files: Files,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="In place of each case's own, but for those with `refused`.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Run files of cases."""
    from stoplog.history.trial.cases import read_cases, run_case

    default = load_policy(policy) if policy else None
    cases, failed = [(file, case) for file in files for case in read_cases(file)], 0
    for file, case in cases:
        failure = run_case(case, default)
        failed += failure is not None
        if json:
            emit({"file": str(file), "name": case.name, "ok": not failure} | ({"failure": failure} if failure else {}))
        elif failure:
            show(f"FAILED {case.name}")
            for line in failure.splitlines():
                show(f"    {line}")
    if not json:
        show(f"{len(cases) - failed:,} passed, {failed:,} failed.")
    if failed:
        raise Exit(1)


@group.command()
def controls(kind: Annotated[str | None, Argument(metavar="[KIND]")] = None, json: JsonOption = False) -> None:
    """List every kind with its parameters, or describe one."""
    from stoplog.policy import catalogue
    from stoplog.policy.reference import parameter_rows
    from stoplog.rules.validation import unknown

    found = [control for control in catalogue.controls() if kind in (None, control.kind)]
    if not found:
        raise InputError(unknown("kind", kind, [control.kind for control in catalogue.controls()]))
    for control in found:
        if json:
            emit(control)
            continue
        show(f"{control.kind}  ({', '.join(control.phases)})")
        for line in (control.description if kind else control.description.partition("\n\n")[0]).splitlines():
            show(f"    {line}")
        table([row if kind else row[:3] for row in parameter_rows(control)], indent="      ")
        show()
    if not json and not kind:
        show(f"{len(found)} kinds. Each also takes `reason`, which replaces its message.")


@group.command()
def pin(
    policy: Annotated[Path, Argument(metavar="POLICY", help="It is changed in place, and keeps its comments.")],
    files: Annotated[list[Path], Argument(metavar="FILE…", help="JSON: definitions, a tools/list answer or events.")],
    json: JsonOption = False,
) -> None:
    """Write the digests of tool definitions into a policy, for BlockToolIntegrityDrift."""
    from stoplog.importers.transcripts import json_values
    from stoplog.policy.document import read_text
    from stoplog.policy.pins import pinned, pins_for

    pins = pins_for([value for file in files for value in json_values(file)])
    if not pins:
        raise InputError("The files hold no tool definition: an object with a `name`.")
    replace_file(policy, pinned(read_text(policy, POLICY_BYTES), str(policy), pins).encode())
    for tool, digest in pins.items():
        emit({"tool": tool, "digest": digest}) if json else show(f"{tool}  {digest}")


@group.command()
@located
def apply(
    where: Where,
    file: Annotated[Path, Argument(metavar="FILE")],
    message: Annotated[str | None, Option("--message", "-m", metavar="TEXT", help="Why, for the history.")] = None,
    commit: Annotated[str | None, Option(metavar="HASH", help="The commit that it comes from.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the change, and apply nothing.")] = False,
    json: JsonOption = False,
) -> None:
    """Change the policy of running workers. To go back, apply an older one."""
    from stoplog.policy.applied import Changes

    policy = load_policy(file)
    with where.api() as api:
        answer = api.post("policies", policy.written, message=message, commit=commit, dry_run=dry_run)
    offset, made = answer["offset"], answer["changes"]
    if made is not None and offset == 0:
        say(f"This is the first policy under the prefix `{where.prefix}`. If you expected others, check --prefix.")
    if json:
        lines = {"lines": answer["lines"]} if dry_run else {}
        emit({"offset": offset, "digest": policy.digest, "applied": bool(made) and not dry_run} | (made or {}) | lines)
    elif made is None:
        show(f"{policy.digest} is in force already{'' if dry_run else f', at offset {offset}'}.")
    elif dry_run:
        for line in answer["lines"]:
            show(line)
        show(f"Nothing was applied. {policy.digest} {Changes(**made)}.")
    else:
        show(f"Applied {policy.digest} at offset {offset}: {Changes(**made)}.")


@group.command()
@located
def history(
    where: Where,
    offset: Annotated[int | None, Option("--show", metavar="OFFSET", help="Print that policy, to apply again.")] = None,
    json: JsonOption = False,
) -> None:
    """List every policy that was applied, oldest first."""
    with where.api() as api:
        applied = api.get("policies/history")["history"]
    if offset is not None:
        wanted = next((each["policy"] for each in applied if each["offset"] == offset), None)
        if wanted is None:
            raise InputError(f"There is no policy at offset {offset}.")
        print(standard_json.dumps(wanted, indent=None if json else 2))
    elif json:
        for entry in applied:
            emit(entry)
    else:
        table(map(_history_row, applied))


def _history_row(entry: dict[str, Any]) -> tuple[object, ...]:
    why = " ".join(filter(None, [(entry["commit"] or "")[:12], entry["message"]]))
    return entry["offset"], entry["time"][:19], entry["digest"][:19], entry["by"] or "", entry["summary"], why
