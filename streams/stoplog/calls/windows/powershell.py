"""PowerShell's statements, pipelines, blocks and words, as `about_Parsing` and `about_Quoting_Rules` give them.

tree-sitter-powershell rejects ordinary commands such as `kubectl delete ns x --dry-run=client`, so it is not used.
"""

import re

from stoplog.calls.shell.limits import BRACKET_DEPTH, COMMAND, TOKEN, TOO_DEEP, StepBudget, Unreadable
from stoplog.calls.shell.syntax import UNKNOWN, UNKNOWN_TEXT, Redirection, Script, Simple, Word
from stoplog.calls.windows.equivalents import (
    as_path,
    check_length,
    from_powershell,
    joined,
    script_of,
    simple,
    variable,
)

_INVALID = "it is not valid PowerShell"
_GAP = re.compile(r"(?:[ \t\r,]|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*+)*+", re.DOTALL)
_OPERATOR = re.compile(
    r"(?P<end>&&|\|\||[;\n]|\Z)|(?P<pipe>\|\s*+)|(?P<close>[)}])|[\d*]?>&\d|[\d*]?(?P<to>>>?)|(?P<call>&|\.(?=\s))"
)
_VARIABLE = (
    r"\$(?:\{(?P<braced>[^}]*+)\}|(?P<name>\w++(?::\w++)?))|(?P<outer>\0[\w…{}]*+)|(?P<open>\$\()|`(?P<escaped>.)"
)
_IN_WORD = re.compile(
    rf"""@'\r?\n(?P<here>.*?)\n'@ | '(?P<single>(?:[^']|'')*+)' | (?P<quote>@"\r?\n|") | {_VARIABLE}
      | (?P<block>@?[({{]) | (?P<bare>[^\s;|&,(){{}}'"$`>@\0]++|[$@](?!['"]))""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = {
    '"': re.compile(rf"""(?P<single>"")|(?P<close>")|{_VARIABLE}|(?P<bare>[^"$`\0]++|\$)""", re.DOTALL),
    "@": re.compile(rf"""(?P<close>\n"@)|{_VARIABLE}|(?P<bare>[^\n$`\0]++|[$\n])""", re.DOTALL),
}
_ASSIGNMENT = re.compile(r"(?:\[[\w.]++\])?\$((?:\w++:)?\w++)[ \t]*+(\+?)=(?!=)")
_EXPRESSION = re.compile(r"""[$'"(\[{@!+-]|\d++(?:\s|\Z)""")
_MEMBER = re.compile(r"\.[A-Za-z]")
_DELETE = re.compile(r"(?i)(?:directory\]::|\.)delete$")
_DOWNLOAD = re.compile(r"(?i)\.download(?:string|data)$")
_KEYWORDS = frozenset(
    {"if", "elseif", "else", "foreach", "for", "while", "do", "try", "catch", "finally", "switch", "function", "param"}
)


def translate(text: str, budget: StepBudget) -> Script:
    """Raises `Unreadable`. `text` may hold expansions that an outer shell marked."""
    check_length(text)
    return _PowerShellReader(
        text.translate({0x2013: "-", 0x2014: "-", 0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}), budget
    ).block("")


class _PowerShellReader:
    def __init__(self, text: str, budget: StepBudget) -> None:
        self._text, self._at, self._budget, self._depth = text, 0, budget, 0

    def block(self, closer: str) -> Script:
        self._depth += 1
        if self._depth > BRACKET_DEPTH:
            raise Unreadable(TOO_DEEP)
        pipelines: list[list[Simple]] = [[]]
        while True:
            stage, ended = self._stage(bool(pipelines[-1]))
            pipelines[-1] += stage
            if ended["close"] or not ended[0]:
                if ended[0] != closer:
                    raise Unreadable(_INVALID)
                self._depth -= 1
                return script_of(pipelines)
            if ended["end"] and pipelines[-1]:
                pipelines.append([])

    def _skip(self) -> None:
        gap = _GAP.match(self._text, self._at)
        self._at = gap.end() if gap else self._at

    def _stage(self, is_piped: bool) -> tuple[list[Simple], re.Match[str]]:
        self._budget.spend(COMMAND)
        self._skip()
        if assigned := _ASSIGNMENT.match(self._text, self._at):
            self._at = assigned.end()
            self._skip()
        is_expression = _EXPRESSION.match(self._text, self._at) is not None
        words: list[Word] = []
        redirections: list[Redirection] = []
        while True:
            self._skip()
            operator = _OPERATOR.match(self._text, self._at)
            if operator is None or (operator[0] == "." and words):
                words.append(self._word(not words and not is_expression))
                continue
            self._budget.spend(TOKEN)
            self._at = operator.end()
            if operator["to"]:
                self._skip()
                redirections.append(Redirection(operator["to"], as_path(self._word())))
            elif operator.lastgroup in ("end", "pipe", "close") or (operator[0] == "&" and words):
                break
        if not words:
            return [], operator
        value = _value_of(words, is_expression)
        if is_expression or words[0].text.lower() in _KEYWORDS or words[0].marked == UNKNOWN_TEXT + "{}":
            stage = simple([Word("echo"), *words], redirections)
        else:
            stage = simple(from_powershell(words, is_piped), redirections)
            stage.scripts = simple(words, []).scripts
        if assigned:
            name = assigned[1].lower().removeprefix("env:")
            own = (as_path(UNKNOWN if assigned[2] or operator["pipe"] else value).behind(name + "="),)
            stage.scripts = [*stage.scripts, script_of([[Simple([], [], [], own)]])]
        return [stage], operator

    def _word(self, is_name: bool = False) -> Word:
        pieces: list[Word] = []
        while piece := _IN_WORD.match(self._text, self._at):
            if piece["block"] and pieces and (is_name or piece[0] == "{"):  # as in `if(…)` and `%{…}`
                break
            self._at = piece.end()
            if piece["quote"]:
                pieces += self._quoted(piece[0][0])
            elif piece[0] == "(" and pieces:
                pieces = [self._method(joined(pieces))]
            else:
                pieces.append(self._piece(piece))
                if (piece["name"] or piece["block"]) and _MEMBER.match(self._text, self._at):  # a property
                    is_path = self._text[self._at : self._at + 5].lower() == ".path" and pieces[-1].text == "$PWD"
                    self._at += 5 * is_path
                    pieces += [] if is_path else [UNKNOWN]
        if not pieces:
            raise Unreadable(_INVALID)
        return joined(pieces)

    def _quoted(self, quote: str) -> list[Word]:
        pieces = [Word("")]
        while piece := _IN_QUOTES[quote].match(self._text, self._at):
            self._at = piece.end()
            if piece["close"]:
                return pieces
            pieces.append(Word('"') if piece[0] == '""' else self._piece(piece))
        raise Unreadable(_INVALID)

    def _piece(self, piece: re.Match[str]) -> Word:
        self._budget.spend(TOKEN)
        kind = piece.lastgroup or ""
        if kind in ("name", "braced"):
            return variable(piece[kind])
        if kind == "outer":
            return Word(piece[0].replace("\0", "$"), piece[0])
        if kind in ("open", "block"):
            inner = self.block("}" if piece[0][-1] == "{" else ")")
            if piece[0][-1] == "(" and len(inner.simples) == 1 and inner.simples[0].words:
                name, *rest = words = inner.simples[0].words
                if (value := _value_of(rest if name.text == "echo" else words, name.text == "echo")) is not UNKNOWN:
                    return Word(value.text, value.marked, value.unquoted, (inner,))
            return Word("(…)", UNKNOWN_TEXT + "{}" * (piece[0] == "{"), "", (inner,))
        text = piece[kind].replace("''", "'") if kind == "single" else piece[kind]
        text = {"n": "\n", "t": "\t"}.get(text, text) if kind == "escaped" else text
        return Word(text.replace("\0", "$"), text if "\0" in text else "")

    def _method(self, called: Word) -> Word:
        inner = self.block(")")
        given = inner.simples[0].words[1:] if inner.simples else []
        calls = []
        if _DELETE.search(called.text) and given and given[-1].text == "true":
            calls.append([Word("rm"), Word("-r"), Word("--"), as_path(given[0]) if len(given) > 1 else UNKNOWN])
        elif _DOWNLOAD.search(called.text):
            calls.append([Word("curl"), *given])
        return Word(
            "(…)", UNKNOWN_TEXT, "", (*called.scripts, inner, *(script_of([[Simple(c, [], [])]]) for c in calls))
        )


def _value_of(words: list[Word], is_expression: bool) -> Word:
    """Where a statement plainly gives one path."""
    name = words[0].text.lower() if words else ""
    if is_expression:
        return words[0] if len(words) == 1 else UNKNOWN
    if name == "join-path" and len(parts := [word for word in words[1:] if not word.text.startswith("-")]) == 2:
        return joined([parts[0], Word("/"), parts[1]])
    return variable("pwd") if name in ("get-location", "pwd") else UNKNOWN
