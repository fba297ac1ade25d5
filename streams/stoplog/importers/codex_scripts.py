"""The tools that a script of Codex's `exec` calls, read from its JavaScript without running it.

A value that only running would give becomes `{"javascript": SOURCE}`. As a command, that is judged as unreadable.
"""

import re
from collections.abc import Iterator
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
# Through any of these a script can reach a tool without naming it.
_WAYS_TO_TOOLS = ("tools", "globalThis", "eval", "Function")
_WORDS = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(
    ["\n", "\r", "\r\n", "\u2028", "\u2029"], ""
)


def calls_in(script: str, shells: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each tool and its arguments, in the order of the text. A use that cannot be followed is a call of a shell."""
    root = Parser(_JAVASCRIPT).parse(script.encode(errors="replace")).root_node
    names = [node for node in _nodes(root) if node.type in _NAMES]
    constants = _constants(root, names)
    is_followed = not root.has_error
    for name in names:
        if _source(name) not in _WAYS_TO_TOOLS:
            continue
        if (call := _call_at(name)) is None:
            is_followed = False
            continue
        tool, argument = call
        if argument is None:
            yield tool, {}
        elif (fields := _fields(argument, constants)) is not None:
            yield tool, fields
        else:
            yield tool, {"command" if tool in shells else "input": _value(argument, constants)}
    if not is_followed:
        yield shells[0], {"command": {"javascript": script}}


def _nodes(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def _source(node: Node) -> str:
    return (node.text or b"").decode()


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _call_at(name: Node) -> tuple[str, Node | None] | None:
    """The tool and the argument of `tools.TOOL(ARGUMENT)` or `tools["TOOL"](ARGUMENT)`."""
    member = name.parent
    if _source(name) != "tools" or member is None or member.child_by_field_name("object") != name:
        return None
    call, key = member.parent, _parts(member)[-1]
    given = call and call.child_by_field_name("function") == member and call.child_by_field_name("arguments")
    tool = _source(key) if key.type == "property_identifier" else _value(key, {})
    if not given or given.type != "arguments" or not tool or not isinstance(tool, str):
        return None
    return tool, next(iter(_parts(given)), None)


def _constants(root: Node, names: list[Node]) -> dict[str, str]:
    """Each `const` of the top level that holds text, unless its name is bound again, perhaps to shadow it."""
    bound = [_source(name) for name in names if not _is_only_read(name)]
    lists = [node for node in root.children if node.type == "lexical_declaration" and node.children[0].type == "const"]
    pairs = [_parts(declarator) for node in lists for declarator in _parts(node)]
    values = {_source(pair[0]): _value(pair[1], {}) for pair in pairs if len(pair) == 2}
    return {name: value for name, value in values.items() if isinstance(value, str) and bound.count(name) == 1}


def _is_only_read(name: Node) -> bool:
    return name.parent is not None and name.parent.type in ("arguments", "pair", "object")


def _fields(node: Node, constants: dict[str, str]) -> dict[str, Any] | None:
    """None unless it is an object whose keys are all known: a spread or a computed key can replace any other."""
    if node.type != "object":
        return None
    fields = {}
    for part in _parts(node):
        if part.type == "shorthand_property_identifier":
            fields[_source(part)] = _value(part, constants)
        elif part.type == "pair" and (key := _parts(part)[0]).type in ("property_identifier", "string"):
            fields[_text(key) if key.type == "string" else _source(key)] = _value(_parts(part)[-1], constants)
        else:
            return None
    return fields


def _value(node: Node, constants: dict[str, str]) -> Any:
    source = _source(node)
    if node.type in ("string", "template_string") and all(p.type != "template_substitution" for p in _parts(node)):
        return _text(node)
    if node.type in _WORDS:
        return _WORDS[node.type]
    if node.type == "number" and re.fullmatch(r"[\d_]{1,15}(\.\d+)?", source):
        return float(source) if "." in source else int(source)
    if node.type == "array":
        return [_value(part, constants) for part in _parts(node)]
    if node.type in _NAMES and source in constants:
        return constants[source]
    fields = _fields(node, constants)
    return {"javascript": source} if fields is None else fields


def _text(node: Node) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        if escape[4] is not None:
            return _ESCAPED.get(escape[4], escape[4])
        return chr(min(int(escape[1] or escape[2] or escape[3], 16), 0x10FFFF))

    # Two escapes can be the halves of one character.
    return _ESCAPE.sub(unescaped, _source(node)[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
