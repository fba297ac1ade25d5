"""Cuts a text into its simple commands and the outline that holds them together."""

import re
from collections.abc import Callable
from typing import NamedTuple

from stoplog.calls.shell.lexer import JOINS, Lexer
from stoplog.calls.shell.limits import CHARACTERS_PER_STEP, COMMAND, INVALID, TOKEN, WORD, StepBudget, Unreadable
from stoplog.calls.shell.syntax import EXPANDED, UNKNOWN, Redirection, Script, Simple, Word


def _any_of(tokens: str) -> str:
    """A pattern for the first of the tokens that fits."""
    return "(?:" + "|".join(JOINS.join(map(re.escape, token)) for token in tokens.split()) + ")"


_BLANKS = r"[ \t]*+(?:\\\n[ \t]*+)*+"
_WORD_ENDS = rf"(?={JOINS}(?:[ \t\n;&|()]|[<>](?!\()|\Z))"
_NAME = rf"[A-Za-z_](?:{JOINS}[A-Za-z0-9_])*+{JOINS}"
_RESERVED = _any_of("if then elif else fi while until do done for select case esac function coproc time { } [[ !")
_OPERATOR = rf"(?:\n|\Z|&(?!{JOINS}[>&])|{_any_of('&& || |& | ;;& ;; ;& ; ( )')})"
_REDIRECTION = rf"(?:(?:(?:[0-9]{JOINS})++|\{{{_NAME}\}})?(?=[<>])|(?=&))(?![<>]{JOINS}\()"
_REDIRECTION += rf"(?P<redirection>{_any_of('<<< <<- << <& <> < &>> &> >> >| >& >')}){_BLANKS}(?!#)"
_PLAIN = r"""[^\s;&|()<>'"\\$`*?\[{\0]"""
_IN_SINGLE = r"[^'\0]*+"
_IN_DOUBLE = r"""(?:[^"\\$`\0]++|\\[^"\\$`\n\0])*+"""

# Most texts are one command of plain and simply quoted words, the first of which neither assigns nor is reserved.
_LONE_WORD = re.compile(rf"""((?!#){_PLAIN}++)|'({_IN_SINGLE})'|"({_IN_DOUBLE})\"""")
_LONE_COMMAND = re.compile(
    rf"""(?!{_RESERVED}{_WORD_ENDS})[\w./-]++(?:[ \t]++(?:(?!#){_PLAIN}++|'{_IN_SINGLE}'|"{_IN_DOUBLE}"))*+"""
)
_BETWEEN_COMMANDS = re.compile(rf"{_BLANKS}(?:#[^\n]*)?(?:({_OPERATOR}|{_RESERVED}{_WORD_ENDS})|)")
# Runs of plain words and simply quoted words are most of any command, and take one match each.
_IN_COMMAND = re.compile(
    rf"""{_BLANKS}(?:
        (?P<plain>(?:(?!\#){_PLAIN}++(?:[ \t]++|(?=[\n;&|)]|\Z)))++)
      | (?P<end>(?=[\n;|()\#]|&(?!{JOINS}>)|\Z))
      | '(?P<single>{_IN_SINGLE})'(?=[ \t\n;&|)]|\Z)
      | "(?P<double>{_IN_DOUBLE})"(?=[ \t\n;&|)]|\Z)
      | {_REDIRECTION.replace("#", "[#]")}
      | (?P<word>)
    )""",
    re.VERBOSE,
)
_PLAIN_TARGET = re.compile(rf"{_PLAIN}++(?=[ \t\n;&|)]|\Z)")
_SUBSCRIPT = r"\[(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]"  # two deep at most, so that a failed match ends early
_ASSIGNMENT = re.compile(rf"{_BLANKS}(?P<name>{_NAME}(?:{_SUBSCRIPT})?{JOINS}(?:\+{JOINS})?=)")
_GAP = re.compile(rf"{_BLANKS}(?:(?<![(|])#[^\n]*)?")
_PARENTHESES = re.compile(rf"{_BLANKS}\({_BLANKS}\)")
_TIMED = re.compile(rf"{_BLANKS}(?:-p[ \t]{_BLANKS})?+(?:--[ \t]{_BLANKS})?+(?=[^-\n;&|)#])")
_COPROCESS_NAME = re.compile(rf"{_BLANKS}{_NAME}{_BLANKS}(?=\(|(?:\{{|\[\[|if|while|until|for|case)\s)")
_IN, _DO, _ESAC, _BRACE, _TEST_END = (
    re.compile(_any_of(word) + _WORD_ENDS) for word in ("in", "do", "esac", "{", "]]")
)
_TEST_OPERATOR = re.compile(r"[()|&;]|[<>](?!\()")
_OPEN, _CLOSE, _BAR, _SEMICOLON = (re.compile(re.escape(character)) for character in "()|;")
_LINE_END = re.compile(r";|(?=\n)")

# What the outline ends with.
_EMPTY, _WANTING, _SIMPLE, _GROUP, _ENDED = range(5)


class _Heredoc(NamedTuple):
    redirection: Redirection
    expands: bool


def lone_words(text: str) -> list[str] | None:
    """The words of a text that needs no scan, or None."""
    if not _LONE_COMMAND.fullmatch(text):
        return None
    return list(map("".join, _LONE_WORD.findall(text))) if "'" in text or '"' in text else text.split()


def scan(text: str, budget: StepBudget) -> Script:
    """Never raises: a script with a problem has the commands that came before it."""
    return _BashScanner(text, 0, budget, 0).script()


class _BashScanner(Lexer):
    """It checks that each token may follow the last. Whether groups nest properly is left to the grammar."""

    __slots__ = ("heredocs", "in_substitution", "last", "outline", "simples", "subshells", "trailers")

    def __init__(self, text: str, at: int, budget: StepBudget, depth: int, in_substitution: bool = False) -> None:
        super().__init__(text, at, budget, depth)
        self.in_substitution = in_substitution
        self.outline = ""
        self.last = _EMPTY
        self.simples: list[Simple] = []
        self.trailers: dict[int, Simple] = {}
        self.heredocs: list[_Heredoc] = []  # those whose bodies start after the next newline
        self.subshells = 0

    def over(self, text: str) -> "_BashScanner":
        self.budget.spend(TOKEN + len(text) // CHARACTERS_PER_STEP)
        return _BashScanner(text, 0, self.budget, self.depth)

    def script(self) -> Script:
        try:
            self._commands()
        except Unreadable as unreadable:
            return Script("", self.simples + list(self.trailers.values()), {}, str(unreadable))
        return Script(self.outline, self.simples, self.trailers)

    def substitution(self) -> Script:
        self.budget.spend(COMMAND)
        inner = _BashScanner(self.text, self.at, self.budget, self.depth, in_substitution=True)
        inner._commands()
        self.at = inner.at
        return Script(inner.outline, inner.simples, inner.trailers)

    def _commands(self) -> None:
        text = self.text
        while found := _BETWEEN_COMMANDS.match(text, self.at):
            self.at, token = found.end(), found[1]
            if token is None:
                self._simple()
            elif not token or (token == ")" and not self.subshells):
                break
            else:
                self.budget.spend(TOKEN)
                token = token.replace("\\\n", "")
                _TOKENS[token](self, token)
        if self.last == _WANTING or bool(token) != self.in_substitution or (token and self.heredocs):
            raise Unreadable(INVALID)
        self._heredoc_bodies()

    def _simple(self) -> None:
        text, spend = self.text, self.budget.spend
        words: list[Word] = []
        redirections: list[Redirection] = []
        spend(COMMAND)
        assignments: list[Word] = []
        while assignment := _ASSIGNMENT.match(text, self.at):
            assignments.append(self._assignment(assignment))
        while piece := _IN_COMMAND.match(text, self.at):
            self.at, kind = piece.end(), piece.lastgroup
            if kind == "plain":
                plain = piece[kind].split()
                spend(len(plain) * WORD)
                words += map(Word, plain)
            elif kind == "end":
                break
            elif kind == "word":
                words.append(self._argument())
            elif kind == "redirection":
                redirections.append(self._redirection(piece[kind].replace("\\\n", "")))
                while not words and (assignment := _ASSIGNMENT.match(text, self.at)):
                    assignments.append(self._assignment(assignment))
            else:
                spend(TOKEN)
                words.append(Word(piece[kind or 0]))
        if text.startswith("(", self.at):
            self._function_named(words)
        elif self.last == _GROUP and not words and redirections:
            self.trailers[len(self.outline)] = Simple([], redirections, self._claimed())
        else:
            self._begin(" X", _SIMPLE)
            self.simples.append(Simple(words, redirections, self._claimed(), tuple(assignments)))

    def _assignment(self, assignment: re.Match[str]) -> Word:
        self.at = assignment.start("name")
        word = self._argument()
        if self.at < assignment.end():  # a blank in the subscript: only bash's own state says where the word ends
            raise Unreadable(INVALID)
        return word

    def _argument(self) -> Word:
        """A word, or an array literal such as `declare` takes."""
        start = self.at
        word = self.word()
        if not (word.text.endswith("=") and _ASSIGNMENT.match(self.text, start, self.at) and self._take(_OPEN)):
            return word
        while not self._take(_CLOSE, past_lines=True):
            self.word()
        if self.text[self.at : self.at + 1] not in " \t\n;&|)<>":
            self.word()
        return word

    def _redirection(self, operator: str) -> Redirection:
        self.budget.spend(3 * TOKEN)
        start, first = self.at, len(self.found)
        if plain := _PLAIN_TARGET.match(self.text, start):
            self.at, target = plain.end(), Word(plain[0])
        else:
            target = self.word()
            del self.found[first:]
        redirection = Redirection(operator, target)
        if operator in ("<<", "<<-"):
            written = self.text[start : self.at].replace("\\\n", "")
            if EXPANDED in written or target.scripts:  # nobody can say which line ends it
                raise Unreadable(INVALID)
            self.heredocs.append(_Heredoc(redirection, expands=written == target.text))
            self.budget.spend(COMMAND)
        return redirection

    def _heredoc_bodies(self) -> None:
        for redirection, expands in self.heredocs:
            strips_tabs = redirection.operator == "<<-"
            redirection.target = self.heredoc(redirection.target.text, expands, strips_tabs, self.in_substitution)
        self.heredocs.clear()

    def _claimed(self) -> list[Script]:
        found, self.found = self.found, []
        return found

    def _take(self, token: re.Pattern[str], past_lines: bool = False) -> bool:
        """Passes blanks and comments, and then the token if it is there."""
        while gap := _GAP.match(self.text, self.at):
            self.budget.spend(TOKEN)
            self.at = gap.end()
            if not (past_lines and self.text.startswith("\n", self.at)):
                break
            self.at += 1
            self._heredoc_bodies()
        if found := token.match(self.text, self.at):
            self.at = found.end()
        return found is not None

    def _next_word(self) -> Word:
        if self._take(_LINE_END):
            raise Unreadable(INVALID)
        return self.word()

    def _begin(self, outline: str, then: int = _WANTING) -> None:
        if self.last in (_SIMPLE, _GROUP):
            raise Unreadable(INVALID)
        self.outline += outline
        self.last = then

    def _wordless(self, outline: str, then: int) -> None:
        """Adds a construct that runs nothing but its substitutions."""
        self.budget.spend(2 * COMMAND)
        self._begin(outline, then)
        self.simples.append(Simple([], [], self._claimed()))

    def _newline(self, token: str) -> None:
        if self.last in (_SIMPLE, _GROUP):
            self._operator(";")
        self._heredoc_bodies()

    def _operator(self, token: str) -> None:
        if self.last not in (_SIMPLE, _GROUP):
            raise Unreadable(INVALID)
        self.outline += " " + token
        self.last = _ENDED if token in (";", "&") else _WANTING

    def _opener(self, token: str) -> None:
        self.budget.spend(COMMAND)
        self._begin(" " + token)

    def _divider(self, token: str, then: int = _WANTING) -> None:
        self.budget.spend(COMMAND)
        if self.last != _ENDED:
            self._operator(";")
        self._begin(" " + token, then)

    def _closer(self, token: str) -> None:
        self.subshells -= token == ")"
        self._divider(token, _GROUP)

    def _parenthesis(self, token: str) -> None:
        if self.arithmetic():
            self._wordless(" ( X )", _GROUP)
        else:
            self.subshells += 1
            self._opener(token)

    def _test(self, token: str) -> None:
        while not self._take(_TEST_END, past_lines=True):
            if not self._take(_TEST_OPERATOR):
                self.word()
        self._wordless(" ( X )", _GROUP)

    def _prefix(self, token: str) -> None:
        """`!` and `coproc` change nothing about what runs."""
        if token == "coproc" and (name := _COPROCESS_NAME.match(self.text, self.at)):
            self.at = name.end()
        self._begin("")

    def _time(self, token: str) -> None:
        """The reserved word may stand before a group or an assignment. With other options it is the program."""
        if timed := _TIMED.match(self.text, self.at):
            self.at = timed.end()
            self._begin("")
        else:
            self._simple()
            self.simples[-1].words.insert(0, Word(token))

    def _function(self, token: str) -> None:
        self._function_named([self._next_word()], needs_parentheses=False)

    def _function_named(self, words: list[Word], needs_parentheses: bool = True) -> None:
        if len(words) != 1 or not (self._take(_PARENTHESES) or not needs_parentheses):
            raise Unreadable(INVALID)
        self._wordless(" X ()", _WANTING)
        self.simples[-1].words = words

    def _loop_header(self, token: str) -> None:
        name, values = "", []
        if not (self._take(_OPEN) and self.arithmetic()):
            name = self._next_word().text
            if self._take(_IN, past_lines=True):
                while not self._take(_LINE_END):
                    values.append(self.word())
        self._take(_SEMICOLON)
        if self._take(_DO, past_lines=True):
            self._wordless(" for x in x ; do X ;", _WANTING)
        elif self._take(_BRACE):
            self._wordless(" { X ;", _WANTING)
        else:
            raise Unreadable(INVALID)
        self.simples[-1].assignments = tuple(value.behind(name + "=") for value in values or [UNKNOWN])

    def _case_header(self, token: str) -> None:
        self._next_word()
        if not self._take(_IN, past_lines=True):
            raise Unreadable(INVALID)
        self._wordless(" case x in x) X ;", _ENDED)
        self._case_arm(";;")

    def _case_arm(self, token: str) -> None:
        self._divider(";;")
        if self._take(_ESAC, past_lines=True):
            self._begin(" esac", _GROUP)
            return
        self._take(_OPEN)
        self._next_word()
        while self._take(_BAR):
            self._next_word()
        if not self._take(_CLOSE):
            raise Unreadable(INVALID)
        self._wordless(" x) X ;", _ENDED)


_TOKENS: dict[str, Callable[[_BashScanner, str], None]] = {
    token: handler
    for tokens, handler in {
        "\n": _BashScanner._newline,
        "; & && || | |&": _BashScanner._operator,
        "if while until {": _BashScanner._opener,
        "then elif else do": _BashScanner._divider,
        "fi done esac } )": _BashScanner._closer,
        "(": _BashScanner._parenthesis,
        "[[": _BashScanner._test,
        "! coproc": _BashScanner._prefix,
        "time": _BashScanner._time,
        "function": _BashScanner._function,
        "for select": _BashScanner._loop_header,
        "case": _BashScanner._case_header,
        ";; ;& ;;&": _BashScanner._case_arm,
    }.items()
    for token in tokens.split(" ")
}
