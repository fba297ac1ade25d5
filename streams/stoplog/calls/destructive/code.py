"""Python and JavaScript: the calls that delete a tree, write a file or run a shell, where the code names the target.

Both are read with tree-sitter. Python's own parser accepts other syntax in each release, and how deep it can go depends
on the caller's stack, so workers could disagree.
"""

import re
from collections.abc import Iterator
from functools import cache, reduce
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple

from stoplog.calls.destructive.effects import HOLE, joined
from stoplog.calls.shell.limits import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

Code = Literal["python", "javascript"]

CHARACTERS = 16_384
_BRACKETS, _CALLS, _DEPTH, _ROUNDS = 2_500, 200, 8, 600

_DOES = {
    "tree": "rmtree remove_tree rimraf rimrafSync removeSync emptyDirSync",
    "file": "remove unlink unlinkSync rm rmSync rmdir rmdirSync",
    "write": "open write_text write_bytes writeFile writeFileSync appendFile appendFileSync",
    "make": "makedirs mkdir mkdirSync copytree mkdtemp ensureDirSync",
    "shell": "system popen getoutput getstatusoutput run call check_call check_output Popen exec execSync"
    " spawn spawnSync execFile execFileSync",
    "drop": "dropDatabase drop",
    "empty": "deleteMany updateMany",
}
_BY_NAME = {name: does for does, listed in _DOES.items() for name in listed.split()}
_GUARDED = r"|\.(?:claude|codex|gemini|cursor|copilot)|opencode|stoplog|shrc|authorized_keys"
_TRIGGERS = {
    "python": re.compile(r"rmtree|remove_tree|system\(|popen|subprocess" + _GUARDED),
    "javascript": re.compile(r"\brm(?:dir)?(?:Sync)?\s*\(|rimraf|removeSync|emptyDir|child_process" + _GUARDED),
    "mongo": re.compile(r"drop|deleteMany|updateMany|remove"),
}
_OPENED = re.compile(r"""\bopen\((?:(\w{1,40})|['"]([\w./-]{1,200})['"]), ?['"][wa]""")
_SET_TO_LITERAL = re.compile(r"""(?m)^ {0,16}(\w{1,40}) = ['"]([\w./-]{1,200})['"]$""")
_CONSTANTS = {
    **dict.fromkeys(("home()", "homedir()", "environ['HOME']", "getenv('HOME')", "get('HOME')", "env.HOME"), "~"),
    **dict.fromkeys(("getcwd()", "cwd()", "Path()", "curdir"), "."),
}
_SAME_PATH = ("Path", "expanduser", "expandvars", "abspath", "realpath", "resolve", "str", "join")
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}


class CodeCall(NamedTuple):
    does: str  # a key of `_DOES`
    name: str
    target: str | list[str]  # a path, a script, or a command's words


def calls_in(text: str, language: Code, is_mongo: bool = False) -> list[CodeCall]:
    """Raises `Unreadable`."""
    if not _TRIGGERS["mongo" if is_mongo else language].search(text):
        return _opened_to_write(text) if language == "python" else []
    from tree_sitter import Parser, QueryCursor

    if len(text) > CHARACTERS or sum(map(text.count, "([{'\"`")) > _BRACKETS:
        raise Unreadable(f"its code is past {CHARACTERS:,} characters or {_BRACKETS:,} brackets and quotes")
    grammar, query = _grammar(language)
    # Only ASCII reaches the parser, and a byte of it for each character.
    data = re.sub(r"[^\x01-\x7f]", "_", text).encode()
    rounds = count()  # of a hundred steps each

    furthest, is_unended = 0, False

    def read(at: int, _: object) -> bytes:
        """Coming far back from the end shows a quote that never ends, and recovering from that can take seconds."""
        nonlocal furthest, is_unended
        furthest = max(furthest, at)
        is_unended = is_unended or (furthest >= len(data) and at < len(data) - 1_024)
        return b"" if is_unended else data[at : at + 256]

    def stops(_: int, has_mistake: bool) -> bool:
        """Recovering from many mistakes takes far longer than parsing."""
        return has_mistake or next(rounds) > _ROUNDS

    try:
        root = Parser(grammar).parse(read, progress_callback=stops).root_node
    except ValueError:
        root = None
    if root is None or root.has_error or is_unended:
        raise Unreadable(f"it is not valid {'Python' if language == 'python' else 'JavaScript'}")
    nodes = sorted(QueryCursor(query).captures(root).get("call", ()), key=lambda node: node.end_byte)
    calls = [call for node in nodes for call in _CodeReader(text).call(node)]
    if len(calls) > _CALLS:
        raise Unreadable(f"its code has more than {_CALLS} calls that change files")
    calls += _opened_to_write(text) if language == "python" else ()
    return [call for call in calls if (call.does in ("drop", "empty")) == is_mongo]


def _opened_to_write(text: str) -> list[CodeCall]:
    """The usual script that edits a file, which needs no parser: it opens a literal, or a name that was set to one."""
    opened = _OPENED.findall(text[:CHARACTERS])[:_CALLS] if "open(" in text else ()
    literals = dict(_SET_TO_LITERAL.findall(text[:CHARACTERS])) if opened else {}
    return [CodeCall("write", "open", path) for name, literal in opened if (path := literal or literals.get(name))]


@cache
def _grammar(language: Code) -> "tuple[Language, Query]":
    from importlib import import_module

    from tree_sitter import Language, Query

    grammar = Language(import_module(f"tree_sitter_{language}").language())
    return grammar, Query(grammar, "(call) @call" if language == "python" else "(call_expression) @call")


class _CodeReader:
    def __init__(self, text: str) -> None:
        self._text = text

    def _source(self, node: "Node | None") -> str:
        return "" if node is None else self._text[node.start_byte : node.end_byte]

    def _parts(self, node: "Node") -> "tuple[str, Node | None, list[Node]]":
        """A call's name, what it is called on, and its arguments."""
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        assert function is not None
        name = function.child_by_field_name("attribute") or function.child_by_field_name("property") or function
        given = [each for each in arguments.named_children if each.type != "comment"] if arguments else []
        return (
            self._source(name) if name.end_byte - name.start_byte < 40 else "",
            function.child_by_field_name("object"),
            given,
        )

    def call(self, node: "Node") -> Iterator[CodeCall]:
        name, owner, given = self._parts(node)
        does = _BY_NAME.get(name)
        if does is None:
            return
        first, rest = given[0] if given else None, "".join(self._source(each)[:200] for each in given[1:4])
        if does == "drop" or (
            (does == "empty" or name == "remove") and "".join(self._source(first).split()) in ("{}", "")
        ):
            yield CodeCall("drop" if does == "drop" else "empty", name, "")
        elif does == "shell" and first is not None:
            listed = given[1] if len(given) > 1 and given[1].type == "array" else first
            if listed.type in ("list", "array", "tuple"):
                words = [*([] if listed is first else [first]), *listed.named_children[:200]]
                yield CodeCall(does, name, [self._value(each) or HOLE for each in words])
            elif script := self._value(first):
                yield CodeCall(does, name, script)
        elif does != "empty" and (name != "open" or re.search(r"['\"][wa]", rest)):
            on_owner = name in ("write_text", "write_bytes") or (
                name in ("unlink", "mkdir") and owner is not None and owner.type == "call"
            )
            path = self._value(owner if on_owner else given[1] if name == "copytree" and len(given) > 1 else first)
            if path and HOLE not in path:
                yield CodeCall(
                    "tree" if does == "file" and re.search(r"recursive\W+(?:true|!0)", rest) else does, name, path
                )

    def _value(self, node: "Node | None", depth: int = 0) -> str | None:
        """Of a literal, or of the home or working directory with literals joined on. `HOLE` marks what is computed."""
        if node is None or depth > _DEPTH:
            return None
        if node.type in ("string", "template_string"):
            return "".join(map(self._in_string, node.named_children))
        if node.type == "keyword_argument":
            return self._value(node.child_by_field_name("value"), depth + 1)
        if node.type == "parenthesized_expression":
            return self._value(node.named_children[0], depth + 1)
        source = self._text[max(node.start_byte, node.end_byte - 40) : node.end_byte].replace('"', "'")
        if node.type in ("binary_operator", "binary_expression"):
            left, right = (self._value(node.child_by_field_name(side), depth + 1) for side in ("left", "right"))
            operator = self._source(node.child_by_field_name("operator"))
            if left and operator in ("+", "/"):
                return left + (right or HOLE) if operator == "+" else joined(left, right or f"_{HOLE}")
            return None
        if known := next((path for end, path in _CONSTANTS.items() if f".{source}".endswith(f".{end}")), None):
            return known
        if node.type in ("call", "call_expression"):
            name, owner, given = self._parts(node)
            parts = [self._value(each, depth + 1) for each in given[:4]] or [self._value(owner, depth + 1)]
            if name in _SAME_PATH and len(given) <= 4 and all(parts):
                return reduce(joined, filter(None, parts), ".").replace("$HOME", "~")
        return None

    def _in_string(self, node: "Node") -> str:
        if node.type in ("interpolation", "template_substitution"):
            return HOLE
        if node.type in ("string_start", "string_end"):
            return ""
        return re.sub(r"(?s)\\([\\'\"nt\n])", lambda found: _ESCAPES.get(found[1], found[1]), self._source(node))
