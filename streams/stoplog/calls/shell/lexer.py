"""Words as bash reads them: quotes, escapes, expansions and heredoc bodies."""

import re
from abc import ABC, abstractmethod

from stoplog.calls.shell import limits
from stoplog.calls.shell.limits import INVALID, TOKEN, StepBudget, Unreadable
from stoplog.calls.shell.syntax import EXPANDED, UNKNOWN_TEXT, Script, Word

JOINS = r"(?:\\\n)*+"  # bash removes these before it looks for tokens, so one may stand inside any token

_EXPANSION = rf"""
    (?P<variable>\${JOINS}(?:[A-Za-z_]\w*|[0-9@*\#?$!-]|\{{\w+\}}))
  | (?P<opener>\${JOINS}[({{\[]|`)
"""
_PROCESS = rf"(?P<process>[<>]{JOINS}\()"
_QUOTES = rf"""
    '(?P<single>[^']*)'
  | \${JOINS}'(?P<ansi>[^'\\]*(?:\\.[^'\\]*)*)'
  | (?P<double>(?:\${JOINS})?")
"""


def _pieces(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.VERBOSE | re.DOTALL | re.ASCII)


def _quoted_pieces(quote: str) -> re.Pattern[str]:
    literal = rf"(?P<literal>(?:[^\\$`{quote}]+|\\[^\\$`\n{quote}])+)"
    return _pieces(literal, r"(?P<join>\\\n)", r"\\(?P<escaped>.)", _EXPANSION, r"(?P<stray>[$\\])")


_IN_WORD = _pieces(
    r"""(?P<bare>[^ \t\n;&|()<>'"\\$`]+)""",
    _QUOTES,
    r"(?P<join>\\\n)",
    r"\\(?P<escaped>.)",
    _EXPANSION,
    _PROCESS,
    r"(?P<stray>[$\\])",
)
_IN_QUOTES = _quoted_pieces('"')
_IN_HEREDOC = _quoted_pieces("")
_IN_BRACKETS = _pieces(r"""[^()\[\]}<>'"\\$`]+|\\.""", _QUOTES, _EXPANSION, _PROCESS, "[^']")
_BACKTICKED = re.compile(r"([^`\\]*(?:\\.[^`\\]*)*)`", re.DOTALL)
_BACKTICK_ESCAPES = {False: re.compile(r"\\([\\$`])"), True: re.compile(r'\\([\\$`"])')}
_LINES = {False: re.compile(r"[^\n]*"), True: re.compile(r"[^\n\\]*(?:\\.?[^\n\\]*)*", re.DOTALL)}
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_PATTERN_CHARACTER = re.compile(r"[*?\[{]")
_C_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9A-Fa-f]{1,2}|u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8}|c.|.)", re.DOTALL)
_C_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class Lexer(ABC):
    """A position in a text. Each method reads one thing there and moves past it."""

    __slots__ = ("at", "budget", "depth", "found", "text")

    def __init__(self, text: str, at: int, budget: StepBudget, depth: int) -> None:
        self.text = text
        self.at = at
        self.budget = budget
        self.depth = depth
        self.found: list[Script] = []  # the substitutions that were passed and that nothing has claimed yet

    @abstractmethod
    def substitution(self) -> Script:
        """The commands from here to the `)` that closes them."""

    @abstractmethod
    def over(self, text: str) -> "Lexer":
        """A lexer for a text that was cut out of this one."""

    @abstractmethod
    def script(self) -> Script:
        """The commands from here to the end."""

    def word(self) -> Word:
        start, first = self.at, len(self.found)
        shown: list[str] = []
        marked: list[str] = []
        unquoted = ""
        self.budget.spend(TOKEN)
        while piece := _IN_WORD.match(self.text, self.at):
            self._add(piece, shown, marked, in_quotes=False)
            unquoted += piece["bare"] or ("" if piece["join"] else "_")
        if self.at == start:
            raise Unreadable(INVALID)
        return _word(shown, marked, unquoted if _PATTERN_CHARACTER.search(unquoted) else "", self.found[first:])

    def arithmetic(self) -> bool:
        """After a `(`: whether `(…))` follows. If not it stays put, as the parentheses are then subshells."""
        start, first = self.at, len(self.found)
        if self.text.startswith("(", start):
            self.at += 1
            self._brackets("(", ")", in_quotes=True)
            if self.text.startswith(")", self.at):
                self.at += 1
                return True
        self.budget.spend((self.at - start) // limits.CHARACTERS_PER_STEP)  # it will all be read again
        self.at = start
        del self.found[first:]
        return False

    def heredoc(self, delimiter: str, expands: bool, strips_tabs: bool, in_substitution: bool) -> Word:
        text, start = self.text, self.at
        # Most bodies end at the first line that is plainly the delimiter, which one search finds.
        end = text.find(f"\n{delimiter}", start - 1) + 1
        after = end + len(delimiter)
        self.budget.spend((end or len(text)) // limits.SEARCHED_PER_STEP - start // limits.SEARCHED_PER_STEP)
        is_plain = end and not strips_tabs and text[after : after + 1] in ("\n", "") and "\n" not in delimiter
        if is_plain and not (expands and text.find("\\\n", start, end) >= 0):
            self.at = min(after + 1, len(text))
        else:
            end = self._heredoc_end(delimiter, expands, strips_tabs, in_substitution)
        body = _LEADING_TABS.sub("", text[start:end]) if strips_tabs else text[start:end]
        return self.over(body).expanded() if expands else _word([body], [body], "", [])

    def expanded(self) -> Word:
        """The whole text as one word in which quotes are ordinary characters."""
        shown: list[str] = []
        marked: list[str] = []
        try:
            while piece := _IN_HEREDOC.match(self.text, self.at):
                self._add(piece, shown, marked, in_quotes=True)
        except Unreadable as unreadable:  # bash finds this out only when it runs the command, and then goes on
            self.found.append(Script("", [], {}, str(unreadable)))
        return _word(shown, marked, "", self.found)

    def _heredoc_end(self, delimiter: str, joins_lines: bool, strips_tabs: bool, in_substitution: bool) -> int:
        text = self.text
        while self.at < len(text) and (found := _LINES[joins_lines].match(text, self.at)):
            self.budget.spend(TOKEN)
            self.at = min(found.end() + 1, len(text))
            whole = found[0].replace("\\\n", "")
            line = whole.lstrip("\t") if strips_tabs else whole
            if delimiter in (line, whole):
                return found.start()
            if in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                self.at = found.end() - len(line) + len(delimiter)  # bash takes `EOF)` for the end too
                return found.start()
        return len(text)

    def _add(self, piece: re.Match[str], shown: list[str], marked: list[str], in_quotes: bool) -> None:
        self.budget.spend(TOKEN)
        self.at = piece.end()
        kind = piece.lastgroup or ""
        text = mark = piece[kind]
        if kind == "join":
            return
        if kind == "double":
            self._double_quotes(shown, marked)
            return
        if kind == "ansi":
            self.budget.spend(text.count("\\") * limits.WORD)
            text = mark = _C_ESCAPE.sub(_decoded, text)
        elif kind == "variable":
            text = text.replace("\\\n", "")
            mark = EXPANDED + (text[1:] if text[1].isalpha() or text[1] == "{" else "…")
        elif kind in ("opener", "process"):
            self._expansion(text, in_quotes, in_string=piece.re is _IN_QUOTES)
            text, mark = self.text[piece.start() : self.at], UNKNOWN_TEXT
        shown.append(text)
        marked.append(mark)

    def _double_quotes(self, shown: list[str], marked: list[str]) -> None:
        while piece := _IN_QUOTES.match(self.text, self.at):
            self._add(piece, shown, marked, in_quotes=True)
        if self.at == len(self.text):
            raise Unreadable(INVALID)
        self.at += 1

    def _expansion(self, opener: str, in_quotes: bool, in_string: bool) -> None:
        self.depth += 1
        if self.depth > limits.BRACKET_DEPTH:
            raise Unreadable(limits.TOO_DEEP)
        if opener == "`":
            self._backticks(in_string)
        elif opener[-1] == "[":
            self._brackets("[", "]", in_quotes=True)
        elif opener[-1] == "{":
            if self.text.startswith((" ", "\t", "\n", "|"), self.at):  # an error before bash 5.3, and commands since
                raise Unreadable(INVALID)
            self._brackets("", "}", in_quotes)
        elif opener[0] != "$" or not self.arithmetic():
            script = self.substitution()
            script.is_output = opener[0] == ">"
            self.found.append(script)
        self.depth -= 1

    def _backticks(self, in_string: bool) -> None:
        inside = _BACKTICKED.match(self.text, self.at)
        if inside is None:
            raise Unreadable(INVALID)
        self.at = inside.end()
        self.budget.spend(limits.COMMAND + inside[1].count("\\") * limits.WORD)
        self.found.append(self.over(_BACKTICK_ESCAPES[in_string].sub(r"\1", inside[1])).script())

    def _brackets(self, opener: str, closer: str, in_quotes: bool) -> None:
        """Passes the rest of `${…}` or of arithmetic, in which only substitutions matter."""
        unclosed = 1
        while unclosed:
            piece = _IN_BRACKETS.match(self.text, self.at)
            if piece is None:
                raise Unreadable(INVALID)
            kind = piece.lastgroup
            if kind is None or (kind == "process" and in_quotes):
                self.budget.spend(TOKEN)
                self.at = piece.start() + 1 if kind else piece.end()
                unclosed += (piece[0] == opener) - (piece[0] == closer)
                continue
            self._add(piece, [], [], in_quotes)
            if in_quotes and kind in ("single", "ansi"):  # here they pair up, yet protect nothing
                self.found += self.over(piece[kind]).expanded().scripts


def _word(shown: list[str], marked: list[str], unquoted: str, scripts: list[Script]) -> Word:
    text, code = "".join(shown), "".join(marked)
    if EXPANDED not in code:
        return Word(text, "", unquoted)
    return Word(text.replace(EXPANDED, "$"), code, unquoted, tuple(scripts))


def _decoded(escape: re.Match[str]) -> str:
    name = escape[1]
    if name[0] in "01234567":
        point = int(name, 8) & 0xFF
    elif len(name) == 1:
        return _C_LETTERS.get(name, escape[0])
    else:
        point = ord(name[1]) & 0x1F if name[0] == "c" else int(name[1:], 16)
    if point > 0x10FFFF or 0xD800 <= point <= 0xDFFF:
        return "\N{REPLACEMENT CHARACTER}"
    return chr(point) if point else ""
