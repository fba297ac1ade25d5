"""The tasks of a Makefile or a justfile."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from posixpath import dirname, join

from stoplog.calls.destructive.effects import HOLE
from stoplog.calls.destructive.tasks.statements import all_of, any_of, negated
from stoplog.calls.destructive.tasks.task_file import FILE_CHARACTERS, REST, TaskFile, expanded, without_switches

_MOST_INCLUDES, _MOST_NAMES, _MOST_LINES, _MOST_TESTS, _LONGEST_VALUE = 8, 32, 3_000, 100, 2_000
_ASSIGNMENT = re.compile(r"(?:export +|override +)?([\w.-]++)[ \t]*+(:{1,3}|[?+!])?=[ \t]*(.*)")
_MAKE_RULE = re.compile(r"([^:=#]++)::?+(?!=)([^;#]*+)(?:;(.*))?")
_JUST_RULE = re.compile(r"""@?([\w-]++)((?:[^:'"]|'[^']*+'|"[^"]*+")*+):(?!=)([^#]*)""")
_JUST_PARAMETER = re.compile(r"""[*+]?\$?[\w-]++(?:=(?:'[^']*+'|"[^"]*+"|\S++))?""")
_JUST_PART = re.compile(
    r"""env(?:_var\w*)?\(['"](\w+)['"](?:, *['"]([^'"]*+)['"])?\)|['"]([^'"]*+)['"]|([\w-]+\(?|\S)"""
)
_OWN_VARIABLE = re.compile(r"([^:=#]++): *+(?:export +)?(\w++) *+[:?+]?= *+(.*)")  # of one target
_BRANCH = re.compile(r" *+(?:(else\b) *+)?(?:(ifn?(?:eq|def)) *+(.*)|(endif)\b.*)?")
_INCLUDE = re.compile(r"(?:-?include|sinclude|import\??) +(.*)")
_MODULE_FILES = ("mod.just", "justfile", ".justfile")
_SETTINGS_FILE = re.compile(r"\.env[\w.]*")


def read_recipes(
    file: TaskFile, path: str, text: str, included: Callable[[str], str | None], settings: tuple[str, ...] | None
) -> None:
    """Each line has a shell of its own, unless the recipe is one script. With no `settings`, every branch counts."""
    is_make, call = file.runner == "make", f"{file.runner} -f {shlex.quote(path)}"
    if is_make:
        file.variables.update({"MAKE": "make", "RM": "rm -f", "HOME": "$$HOME", "CURDIR": "$$PWD"})
    recipes: dict[str, list[str]] = {}
    names: list[str] = []
    is_one_shell, default, left = False, None, 4 * FILE_CHARACTERS
    lines: Iterator[str] = islice(_lines(file, path, text, included), _MOST_LINES)
    if is_make and settings is not None:
        lines = _in_chosen_branches(lines, file.variables, dict(each.split("=", 1) for each in settings if "=" in each))
    for line in lines:
        body: list[str] = []
        if line.startswith("\t" if is_make else ("\t", " ")):
            command = line.strip()
            is_one_shell = is_one_shell or (not is_make and command.startswith("#!"))
            if command and not command.lstrip("@").startswith("#"):
                body = [command.lstrip("@") if is_one_shell else f"({command}\n)"]
        elif is_make and line.startswith("define "):
            value = "\n".join(each.strip().lstrip("@-") for each in takewhile(lambda each: each != "endef", lines))
            file.variables[line[7:].strip(" :=")] = value[:_LONGEST_VALUE]
        elif not is_make and (found := re.match(r"alias +([\w-]+) *:= *([\w-]+)", line)):
            recipes[found[1]] = [f"{call} {found[2]} {REST}"]
        elif not is_make and (found := re.match(r"""mod\?? +([\w-]+)(?: +['"]([^'"]+))?""", line)):
            module = f"just -f {shlex.quote(_module_file(dirname(path), found[1], found[2], included))}"
            recipes[found[1]], recipes[f"{found[1]}::%"] = [f"{module} {REST}"], [f"{module} {{{{STEM}}}} {REST}"]
        elif not is_make and line.startswith("set "):
            file.settings_files.extend([".env"] * (line.startswith("set dotenv-load") and "false" not in line))
        elif found := _ASSIGNMENT.match(line.strip()):
            name, how, value = found.groups()
            value = value[:_LONGEST_VALUE].partition(" #")[0].strip()
            value, before = value if is_make else _just_value(value), file.variables.get(name)
            if how != "!" and not (how == "?" and before is not None):
                file.variables[name] = (f"{before} {value}" if how == "+" and before else value)[:_LONGEST_VALUE]
        elif is_make and (found := _OWN_VARIABLE.match(line)):
            for name in found[1].split()[:4]:
                file.parameters.setdefault(name, []).append(f"{found[2]}={found[3][:200]}")
        elif (found := (_MAKE_RULE if is_make else _JUST_RULE).match(line)) and not (is_make and "=" in found[2]):
            names = [name for name in found[1].split()[:_MOST_NAMES] if not name.startswith(".")]
            is_one_shell = is_make and (is_one_shell or found[1].strip() == ".ONESHELL")
            if is_make:
                needed = found[2].replace("|", " ").replace("%", "$*").split()[:_MOST_NAMES]
                body = [f"{call} {' '.join(needed)}"] * bool(needed)
                for name in names[:1] if needed else ():
                    file.parameters.setdefault(name, []).extend([f"<={needed[0]}", f"^={' '.join(needed)[:200]}"])
                body += [f"({found[3].strip()}\n)"] if found[3] and found[3].strip() else []
            else:
                file.parameters[found[1]] = _JUST_PARAMETER.findall(found[2][:500])
                needed = re.findall(r"\([^()]*+\)|[\w-]+", found[3][:500])
                body = [f"{call} {each.strip('()')}" for each in needed] + [f"{call} -- {REST}"]
            default = default or next((name for name in names if "%" not in name), None)
        left -= len(names) * (16 + sum(map(len, body)))
        if left < 0:
            break
        for name in names if body else ():
            recipes.setdefault(name, []).extend(body)
    file.tasks.update({name: "\n".join(body) for name, body in recipes.items()})
    if default := file.variables.get(".DEFAULT_GOAL", default):
        file.tasks[""] = f"{call} {default}"


def _module_file(folder: str, name: str, given: str | None, included: Callable[[str], str | None]) -> str:
    start = join(folder, given or name)
    choices = [start if given else f"{start}.just", *(f"{start}/{each}" for each in _MODULE_FILES)]
    return next((each for each in choices if included(each) is not None), choices[0])


def _lines(file: TaskFile, path: str, text: str, included: Callable[[str], str | None]) -> Iterator[str]:
    texts, seen, left = [text], {path}, FILE_CHARACTERS
    for each in texts:  # grows as includes are found
        for line in filter(None, each.replace("\r\n", "\n").replace("\\\n", " ").split("\n")):
            yield line
            for name in found[1].split()[:_MOST_INCLUDES] if (found := _INCLUDE.match(line)) else ():
                other = join(dirname(path), name.strip("'\""))
                if other not in seen and len(seen) <= _MOST_INCLUDES:
                    seen.add(other)
                    file.settings_files.extend([name] * bool(_SETTINGS_FILE.fullmatch(name)))
                    left -= len(more := included(other) or "")
                    texts += [more] * (left >= 0)


def _in_chosen_branches(lines: Iterator[str], variables: dict[str, str], given: dict[str, str]) -> Iterator[str]:
    """A branch stays unless the variables rule it out."""
    branches: list[tuple[bool | None, bool | None]] = []  # whether each runs, and whether it or an earlier one does
    tests = 0
    for line in lines:
        found = _BRANCH.fullmatch(line) if line.lstrip(" ")[:2] in ("if", "el", "en") else None
        if found is None:
            yield from [line] * (not any(runs is False for runs, _ in branches[:_MOST_NAMES]))
            continue
        earlier = branches.pop()[1] if branches and (found[1] or found[4]) else False
        if not found[4]:
            tests += 1
            verdict = True if not found[2] else None
            if found[2] and tests <= _MOST_TESTS:
                verdict = _holds(found[2], found[3][:200], variables | given)
            branches.append((all_of([negated(earlier), verdict]), any_of([earlier, verdict])))


def _holds(directive: str, test: str, variables: dict[str, str]) -> bool | None:
    text = without_switches(expanded(f"$({test.strip()})," if "def" in directive else test, variables, True, 16))
    left, comma, right = text.strip().removeprefix("(").removesuffix(")").partition(",")
    if "$" in text or HOLE in text or not comma:
        return None
    return (left.strip() == right.strip()) == (directive in ("ifeq", "ifndef"))


def _just_value(expression: str) -> str:
    """Of strings, variables and the environment, joined with `+` or `/`."""
    known = {
        "+": "",
        "/": "/",
        ")": "",
        "home_directory(": "$HOME",
        "home_dir(": "$HOME",
        "justfile_directory(": "$PWD",
    }
    parts = []
    for name, default, text, other in _JUST_PART.findall(expression[:200]):
        if other and other not in known and (other == "if" or not other.replace("-", "_").isidentifier()):
            return "${UNKNOWN}"
        parts.append(default or (f"${{{name}}}" if name else known.get(other, f"{{{{{other}}}}}") if other else text))
    return "".join(parts)
