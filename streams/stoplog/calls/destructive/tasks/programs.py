"""What the reached lines of a program do, as a shell script: its commands, its SQL, and the trees that it deletes.

A library's call that loses data has no such form, and stands in the script as a comment that starts with `#>`.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import islice, pairwise

from stoplog.calls.destructive.effects import Class, Harm
from stoplog.calls.destructive.rows import built_in
from stoplog.calls.destructive.tasks.outline import STRING, ProgramOutline

UNKNOWN_VALUE = "${UNKNOWN}"

_MOST_FOUND = 60
_CALLS: dict[Class, tuple[str, re.Pattern[str]]] = {
    "data": (
        "would drop, empty or change a whole table or store. Take a backup first.",
        re.compile(
            r"""\.objects\.(?:all\(\)\.delete|(?:all\(\)\.)?update)\(
            | \bRepo\.(?:delete|update)_all\(\ ?[A-Z][\w.]*+\ ?[,)]
            | \b(?!Repo)[A-Z]\w*+(?:\.all|\.unscoped)?\.(?:(?:delete|destroy|update)_all\b|truncate\()
            | \.(?:deleteMany|delete_many|deleteAll|DeleteMany)\(\ ?(?:\{\ ?\})?\ ?\)
            | \.(?:updateMany|update_many)\(\ ?\{\ ?\}
            | (?:->|::|\)\.)truncate\(\)
            | (?:::query\(\)|::table\("\d*"\)|\bknex\("\d*"\)|\.query\(\w++\))
              (?:->|\.)(?:del|delete|forceDelete|update)\(
            | \bawait\ db\.delete\([\w.]++\);
            | \.(?i:flush_?(?:db|all))\b
            | (?:\.|::|->)(?:drop_?(?i:all|database|collection|table|schema|ifExists|allTables)|EnsureDeleted)\(
            | \.drop\(\) | \.sync\(\{\ ?force:\ ?true | \.indices\.delete\(
            | \.(?:delete|purge)_?(?i:index|collection|topics?|queue|dataset|table)\(""",
            re.VERBOSE,
        ),
    ),
    "infrastructure": (
        "would delete resources in a cloud or a cluster. Check which ones first.",
        re.compile(
            r"(?:\.|new )(?i:delete|terminate)_?(?i:volume|bucket|objects|snapshot|instances?|stack|cluster|function"
            r"|db_?(?:instance|cluster|snapshot)|namespace|namespaced_\w{1,40}|secret|repository|hosted_?zone"
            r"|table(?=Command))(?:Command)?\(|[bB]ucket\.objects\.(?:all|filter)\([^()]{0,99}+\)\.delete\("
        ),
    ),
    "publish": (
        "would upload to a hub where others can download it.",
        re.compile(r"\.(?:push_to_hub|upload_folder|upload_large_folder)\("),
    ),
}
_COMMENT = re.compile(r"(?m)^#> (.{1,200})")
_RUNS = re.compile(
    r"(?i)run|runv|run_?(?:command|cmd)|sh|system|popen|call|check_(?:call|output)|getoutput|shell(?:_exec)?|passthru"
    r"|(?:execa?(?:file|command)?|spawn)(?:a?sync)?|local|sudo|cmd|command_?line|(?-i:Command)(?:context)?"
    r"|new|capture[23]"
)
_STARTS_TASK = {"call_command": "manage.py", "Task": "rake", "dependsOn": "gradle", "finalizedBy": "gradle"}
_CALL = re.compile(
    r"""(?<![\w])(\w++)(?:!?\ ?\(|\ =\ |\ |(?=\[))\s*+(?:(?:ctx|sh),\ )?\[?\s*+
    (["`]\d++["`](?:(?:,|\)\s*+\.args?\()\s*+&?\[?\s*+(?:["`]\d++["`]|[$\w.]++(?![=:(]))){0,30}+)""",
    re.VERBOSE,
)
_PART = re.compile(r'["`]\d+["`]|(?<![.\w])[$\w][\w.]*+')
_INTERPOLATION = re.compile(r"[#$]?\{\{? ?([^{}\s\"]{0,60}+) ?\}\}?|%[sdv]\b")
_SQL = re.compile(
    r"(?i)\s*+(?:begin;\s*+)?(?:drop\s+(?:table|database|schema)\s|truncate\s+table\s|(?-i:TRUNCATE)\s|delete\s+from\s"
    r"|update\s+\S+\s+set\s|alter\s+table\s+\S+\s+drop\s)"
)
_IS_SAID = re.compile(r"(?i)(?:print\w*|log\w*|puts|echo|info|warn\w*|error|help|desc\w*|input|confirm|write)\W{0,4}$")
_ARGUMENT = r"((?:[^\n(),]|\((?:[^\n()]|\(\)){0,99}+\)){1,99}+)"
_WRITES = re.compile(rf'\b(open|(?:append|write)File(?:Sync)?|File\.write)\({_ARGUMENT}(?:, ?("\d+"))?')
_DELETES_TREE = re.compile(
    r"\b(?:rmtree|rm_rf!?|rm_r|remove_dir_all|RemoveAll|deleteDirectory|rimraf(?:Sync)?|(?:emptyDir|remove)Sync"
    r"|rm(?:Sync)?(?=\([^\n]{0,200}recursive))[ (]" + _ARGUMENT
)
_JOINS = re.compile(r"\b(?:(?:os\.)?path|File|filepath)\.\w+|\bPath\b|\bstr\b|[\s(),/]")
_HOME = re.compile(r"Path\.home\(\)|(?:os\.)?homedir\(\)|Dir\.home|process\.env\.HOME")
_OWN_DATABASE = re.compile("(?i)sqlite|duckdb"), re.compile(r"mkdtemp|Temporary(?:Directory|File)|\btmpdir\b")
_IS_TEST = re.compile(r"(?:^|/)(?:tests?|spec|__tests__|e2e)/[^/]*$|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")


def script_of_program(path: str, text: str, arguments: tuple[str, ...], settings: tuple[str, ...]) -> str:
    """A test works on data of its own."""
    if _IS_TEST.search(path):
        return ""
    outline = ProgramOutline(text, arguments, settings)
    has_backticks = path.endswith((".rb", ".php", ".pl")) or "ruby" in text[:30]
    return script_of_lines(outline, outline.reached_from(outline.entry_points()), has_backticks)


def script_of_lines(outline: ProgramOutline, lines: list[str], has_backticks: bool = False) -> str:
    code = "\n".join(lines)
    found = [
        *islice(_commands(outline, code, has_backticks), _MOST_FOUND),
        *_changes(outline, code),
    ]
    if not (any(":memory:" in each for each in outline.strings) or all(each.search(code) for each in _OWN_DATABASE)):
        found += islice(_statements(outline, code), _MOST_FOUND)
        for _, pattern in _CALLS.values():
            if call := pattern.search(code):
                start = re.search(r"[\w.:\\]*\Z", code[max(call.start() - 40, 0) : call.start()])
                found.append("#> " + STRING.sub('""', (start[0] if start else "") + call[0]))
    return "\n".join(dict.fromkeys(found))


def harms_of_calls(script: str) -> Iterator[Harm]:
    for call in _COMMENT.findall(script)[:_MOST_FOUND] if "#> " in script else ():
        shown = f"{call}…)" if call.endswith("(") else call
        yield from (Harm(harm, shown, does) for harm, (does, pattern) in _CALLS.items() if pattern.search(call))


def _value(outline: ProgramOutline, name: str) -> str:
    """Of a constant, or of the call's option with that name."""
    name = name.lstrip("$").rpartition(".")[2]
    if STRING.fullmatch(expression := outline.expressions.get(name, "")):
        return _INTERPOLATION.sub(lambda _: UNKNOWN_VALUE, "".join(outline.strings_in(expression))[:200])
    words = [part for each in outline.arguments for part in each.split("=", 1)]
    option = "--" + name.replace("_", "-")
    return next((value[:200] for word, value in pairwise(words) if word == option), UNKNOWN_VALUE)


def _filled(outline: ProgramOutline, part: str) -> str:
    if not STRING.fullmatch(part):
        return _value(outline, part)
    text = "".join(outline.strings_in(part))[:2_000].replace('\\"', '"').replace("\\n", "\n")
    return _INTERPOLATION.sub(lambda found: _value(outline, found[1] or "") if found[0] != "{}" else "{}", text, 16)


def _wraps_program(outline: ProgramOutline, name: str) -> bool:
    """As a function `git(*args)` does."""
    return name in outline.functions and name in built_in().rows and not _RUNS.fullmatch(name)


def _commands(outline: ProgramOutline, code: str, has_backticks: bool) -> Iterator[str]:
    for found in _CALL.finditer(code):
        name, before = found[1], code[max(found.start() - 12, 0) : found.start()]
        program = _STARTS_TASK.get(name) or (name if _wraps_program(outline, name) else "")
        if name == "call" and before.endswith(("Artisan::", "$this->")):
            program = "artisan"
        elif name == "run" and before.endswith("Mix.Task."):
            program = "mix"
        if program or (_RUNS.fullmatch(name) and (name != "new" or before.endswith("Command::"))):
            words = [_filled(outline, part) for part in _PART.findall(found[2])]
            is_line = " " in words[0] or len(words) == 1
            line = words[0] if is_line else " ".join(f'"{w}"' if UNKNOWN_VALUE in w else shlex.quote(w) for w in words)
            if not _SQL.match(line) and (program or " " in line or "/" in line):
                yield f"sh -c {shlex.quote(f'{program} {line}'.strip())}"
    for found in re.finditer(r"(?:\$)?`\d+`" if has_backticks else r"\$`\d+`", code):
        yield f"sh -c {shlex.quote(_filled(outline, found[0].lstrip('$')))}"


def _statements(outline: ProgramOutline, code: str) -> Iterator[str]:
    """One that is only the start of a statement says nothing of its WHERE."""
    for found in STRING.finditer(code):
        texts, after = outline.strings_in(found[0]), code[found.end() : found.end() + 40].lstrip()
        if not texts or not _SQL.match(texts[0]) or _IS_SAID.search(code[max(found.start() - 20, 0) : found.start()]):
            continue
        text = _filled(outline, found[0]).replace(UNKNOWN_VALUE, "unknown")
        is_start = after.startswith(("+", '"', ". ")) or text.count("unknown") > 1 or text.endswith(" ")
        if not (is_start and text.lstrip()[:6].lower() in ("delete", "update")):
            yield sql_command(text)


def sql_command(text: str) -> str:
    """Without the values of its strings."""
    return "psql -c " + shlex.quote(re.sub(r"'[^']*+'", "''", text.replace("`", "")))


def _changes(outline: ProgramOutline, code: str) -> Iterator[str]:
    """The trees that it deletes, and the files of the home that it writes."""
    for found in islice(_DELETES_TREE.finditer(code), _MOST_FOUND):
        if path := _path(outline, found[1]):
            yield f"rm -rf {path}"
    for found in islice(_WRITES.finditer(code), _MOST_FOUND):
        mode = "".join(outline.strings_in(found[3] or ""))
        if (found[1] != "open" or mode[:1] in ("w", "a")) and (path := _path(outline, found[2])).startswith("~/"):
            yield f": >> {path}"


def _path(outline: ProgramOutline, expression: str) -> str:
    """As a shell's word, if it is made only of strings and the home directory."""
    expression = outline.expressions.get(expression.strip(), expression)
    path = "/".join(["~"] * bool(_HOME.search(expression)) + outline.strings_in(expression))[:500]
    if not path or "{" in path or _JOINS.sub("", STRING.sub("", _HOME.sub("", expression))):
        return ""
    return f"~/{shlex.quote(path[2:])}" if path.startswith("~/") else shlex.quote(path)
