"""Tasks that are written as code: Rake's, Gradle's and Invoke's, a framework's own commands, and their kind."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import islice
from posixpath import basename

from stoplog.calls.destructive.effects import Runner, Task
from stoplog.calls.destructive.tasks.outline import Block, ProgramOutline
from stoplog.calls.destructive.tasks.programs import script_of_lines, script_of_program, sql_command

_RAKE = re.compile(r'(namespace|task)[ (]:?(\w++|"\d+")(.*)')
_GRADLE = re.compile(r'(?:tasks?\.(?:register|create|named)(?:<\w+>)?\(|task[ (]|val )(\w++|"\d+")')
_MACRO_SQL = re.compile(r"(?im)(?:^[ \t]*+|[\"'])((?:drop|truncate|delete from|update)\s[^;\"%]{1,500}+)")


def patterns_of(task: Task) -> tuple[str, ...]:
    """The files that may define it, from the folder of its runner's own file."""
    name = task.name
    if task.runner == "django":
        return tuple(f"{above}/management/commands/{name}.py" for above in ("*", "*/*")) if name.isidentifier() else ()
    return _PATTERNS.get(task.runner, ())


def script_of_source(task: Task, texts: Iterator[tuple[str, str]]) -> str:
    """`texts` has the path and the text of the runner's own file, and then of those that `patterns_of` finds."""
    scripts = (SOURCES[task.runner](task, path, text) for path, text in texts)
    return "\n".join(filter(None, scripts))


def _outline(task: Task, text: str) -> ProgramOutline:
    return ProgramOutline(text, task.arguments, task.settings)


def _function(task: Task, path: str, text: str) -> str:
    """Of Invoke, Fabric, Nox and Mage."""
    outline = _outline(task, text)
    starts = outline.function_named(re.split(r"[:.]", task.name)[-1])
    return script_of_lines(outline, outline.reached_from(starts))


def _rake_tasks(outline: ProgramOutline, blocks: list[Block], space: str) -> Iterator[tuple[str, str, Block]]:
    for block in blocks:
        if found := _RAKE.match(block.line):
            name = space + "".join(outline.strings_in(found[2]) or [found[2]])
            if found[1] == "task":
                yield name, found[3], block
            else:
                yield from _rake_tasks(outline, block.inner, f"{name}:")


def _rake(task: Task, path: str, text: str) -> str:
    outline, wanted, lines = _outline(task, text), task.name.partition("[")[0], []
    space = wanted.rpartition(":")[0]
    for _, rest, block in islice((e for e in _rake_tasks(outline, outline.blocks, "") if e[0] == wanted), 4):
        listed = re.sub(r"%[wi]|\bdo\b.*|\{.*", "", rest.rpartition("=>")[2] if "=>" in rest or rest[:1] == ":" else "")
        needed = [*outline.strings_in(listed), *re.findall(r"[A-Za-z][\w:]*", listed)][:16]
        names = [
            each for name in needed if name != "environment" for each in {name: 0, f"{space}:{name}".lstrip(":"): 0}
        ]
        lines += [f"rake {shlex.join(names)}"] * bool(names)
        lines.append(script_of_lines(outline, outline.reached_from([block]), has_backticks=True))
    return "\n".join(lines)


def _gradle(task: Task, path: str, text: str) -> str:
    outline, name = _outline(task, text), task.name.rpartition(":")[2]
    blocks = [*outline.blocks, *(inner for each in outline.blocks if each.line == "tasks {" for inner in each.inner)]
    named = (
        (block, _GRADLE.match(block.line.replace("register", "tasks.register", block.line[0] == "r")))
        for block in blocks
    )
    starts = [block for block, found in named if found and name in (found[1], *outline.strings_in(found[1]))]
    lines = outline.reached_from(starts)
    needed = re.findall(r"(?:dependsOn|finalizedBy)[ (:]+(?:tasks\.)?([A-Za-z]\w*)", "\n".join(lines))[:16]
    return "\n".join([*(f"gradle {each}" for each in needed), script_of_lines(outline, lines)])


def _django(task: Task, path: str, text: str) -> str:
    return "" if basename(path) == "manage.py" else script_of_program(path, text, task.arguments, task.settings)


def _console(task: Task, path: str, text: str) -> str:
    """Of Laravel and Symfony: a class for each command, or a closure."""
    outline = _outline(task, text)

    def names_it(line: str) -> bool:
        return any(each.split()[:1] == [task.name] for each in outline.strings_in(line))

    starts = [block for block in outline.blocks if "::command(" in block.line and names_it(block.line)]
    lines = (line for block in outline.blocks for line in block.lines())
    if not starts and any(re.search(r"signature|[nN]ame|AsCommand", line) and names_it(line) for line in lines):
        starts = outline.entry_points()
    return script_of_lines(outline, outline.reached_from(starts))


def _mix(task: Task, path: str, text: str) -> str:
    if basename(path) != "mix.exs":
        outline, module = _outline(task, text), task.name.replace("_", "").lower()
        is_it = f"mix.tasks.{module} " in text.lower()
        return script_of_lines(outline, outline.reached_from(outline.function_named("run"))) if is_it else ""
    aliases = text.partition("defp aliases")[2] or text.partition("aliases:")[2]
    found = re.search(rf'[\s\[]"?{re.escape(task.name)}"?:\s*+(\[[^\]]{{0,2000}}+|"[^"]*+")', aliases)
    steps = re.findall(r'"([^"]*+)"', found[1])[:32] if found else []
    start = "MIX_ENV=test mix " if task.name == "test" else "mix "
    return "\n".join(step[4:] if step.startswith("cmd ") else start + step for step in steps)


def _between(text: str, start: str, end: str) -> str:
    found = re.search(start, text)
    return text[found.end() :].partition(end)[0] if found else ""


def _dbt(task: Task, path: str, text: str) -> str:
    body = _between(text, rf"macro {re.escape(task.name)}\(", "endmacro")
    statements = _MACRO_SQL.findall(re.sub(r"\{\{[^{}\"]{0,99}+\}\}", "unknown", body))[:16]
    return "\n".join(sql_command(each.rstrip("{ \n")) for each in statements)


def _envoy(task: Task, path: str, text: str) -> str:
    name = re.escape(task.name)
    story = _between(text, rf"@story\(['\"]{name}['\"][^\n]*+", "@endstory").split()[:16]
    body = _between(text, rf"@task\(['\"]{name}['\"][^\n]*+", "@endtask")
    body = re.sub(r"(?m)^[ \t]*+@.*", "", re.sub(r"\{\{[^{}]{0,99}+\}\}", "${UNKNOWN}", body))
    return "\n".join(
        [*(f"envoy run {shlex.quote(each)}" for each in story), *[f"ssh server {shlex.quote(body)}"] * bool(body)]
    )


def _fastlane(task: Task, path: str, text: str) -> str:
    """An action is called as a lane is, so fastlane's rows know both."""
    outline = _outline(task, text)
    blocks = [inner for block in outline.blocks for inner in (block, *block.inner)]
    lanes = {found[1]: block for block in blocks if (found := re.match(r"(?:private_)?lane :(\w+)", block.line))}
    lines = outline.reached_from([lanes[task.name]]) if task.name in lanes else []
    called = [found[0] for line in lines[1:] if (found := re.match(r"[a-z_]++(?= ?\(|$)", line))]
    return "\n".join(
        [*(f"fastlane {each}" for each in called[:16] if each != "end"), script_of_lines(outline, lines, True)]
    )


SOURCES: dict[Runner, Callable[[Task, str, str], str]] = {
    "invoke": _function,
    "fab": _function,
    "nox": _function,
    "mage": _function,
    "rake": _rake,
    "gradle": _gradle,
    "django": _django,
    "artisan": _console,
    "console": _console,
    "mix": _mix,
    "dbt": _dbt,
    "envoy": _envoy,
    "fastlane": _fastlane,
}
_PATTERNS: dict[Runner, tuple[str, ...]] = {
    "rake": ("lib/tasks/*.rake", "lib/tasks/*/*.rake", "rakelib/*.rake"),
    "artisan": ("routes/console.php", "app/Console/Commands/*.php", "app/Console/Commands/*/*.php"),
    "console": ("src/Command/*.php",),
    "mix": ("lib/mix/tasks/*.ex",),
    "dbt": ("macros/*.sql", "macros/*/*.sql"),
}
