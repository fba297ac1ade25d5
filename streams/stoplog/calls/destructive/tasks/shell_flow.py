"""A shell script as one call would run it: with that call's values, and without the branches that they rule out.

A branch that the values do not decide is kept. The result is for the shell reader, which takes no notice of
conditions, so only the statements, loops and groups are left in it.
"""

import re
import shlex
from dataclasses import dataclass, field
from itertools import takewhile

from stoplog.calls.destructive.effects import HOLE
from stoplog.calls.destructive.tasks.statements import (
    fits,
    holds,
    is_subshell,
    is_switch,
    literal,
    negated,
    statements_of,
    tokens_of,
)
from stoplog.calls.shell.limits import StepBudget

_MOST_STEPS, _MOST_NESTING, _LONGEST_VALUE = 2_500, 24, 1_000
_COST = 12  # of one step here, in the steps of a budget
_DEFINITION = re.compile(r"(?:function +([\w:.-]++)(?: *\(\))?|([\w:.-]++) *\( *\))\s*+(\{|$)")
_VARIABLE = re.compile(r'"\$(?:@|\{@\})"|\$(?:\{(\w++)(?:(:?[-=?])([^${}`]{0,200}+))?\}|([A-Za-z_]\w*+|[\d@*#]))')
_ASSIGNMENT = re.compile(r"(?:(?:local|export|readonly|declare)(?: -\w+)? +)?([A-Za-z_]\w*+)=(.*)", re.DOTALL)
_SET_OTHERWISE = re.compile(
    r"(?<![\w-])(\w++)(?:\+?=|\+\+|--)|\b(?:read|for|select|unset|mapfile|getopts)\b([^;<|]{0,99})"
)
_GUARDED = re.compile(r"(\[[^&|]{1,200}\]|test [^&|]{1,200}|true|false) *(&&|\|\|)\s*+((?:(?!\|\|).)*+)", re.DOTALL)
_ARM = re.compile(r"\(?([^()]{1,200}+)\)\s*+")
_OPENS_GROUP = re.compile(r"(?:^|&&|\|\|?)\s*+\{(?=\s|$)")
_GOES_THROUGH_ARGUMENTS = re.compile(r"""while\b.{0,40}(?:\$#|\$\{?1|getopts +\S+ +(\w+))|for (\w+)(?: in "?\$@"?)?$""")
_ARRAY = re.compile(r"(?:(?:local|declare|readonly)(?: -\w+)? +)?(\w++)(\+?)=\(([^()#]*+)\)")
_ELEMENTS = re.compile(r'"?\$\{(\w++\[@\])\}"?')
_BRANCHES = re.compile(r"\b(?:if|case|test) |\[ ")
_PLAIN = re.compile(r"[\w @%+=:,./~*-]*")


class _Unbalanced(Exception):
    pass


@dataclass
class _Branch:
    """An `if`, a `case`, a loop or a group that is open. `runs` is None where the values do not say."""

    end: str
    runs: bool | None
    is_written: bool = False  # its start is in the result
    earlier: bool | None = False  # whether one of its earlier branches ran
    subject: str | None = None  # of a `case`
    is_between_arms: bool = False
    holders: set[str] = field(default_factory=set)  # of a loop over the arguments, the variables that hold each
    left: list[str] = field(default_factory=list)  # and the arguments that no arm has taken


def as_run(text: str, arguments: tuple[str, ...], settings: tuple[str, ...], budget: StepBudget) -> str:
    """A text whose structure cannot be followed stays whole."""
    steps = min(_MOST_STEPS, budget.left // (2 * _COST))
    flow = _Flow(settings, steps)
    try:
        flow.follow(statements_of(text), ['"$UNKNOWN"' if HOLE in each else shlex.quote(each) for each in arguments])
        return flow.with_functions()
    except _Unbalanced:
        return text
    finally:
        budget.left -= _COST * (steps - max(flow.steps, 0))


class _Flow:
    def __init__(self, settings: tuple[str, ...], steps: int) -> None:
        pairs = (each.partition("=") for each in settings)
        self._values: dict[str, str | None] = {name: None if HOLE in value else value for name, _, value in pairs}
        self._arguments: list[str] | None = None
        self._functions: dict[str, list[str]] = {}
        self._running: list[str] = []
        self._open: list[_Branch] = []
        self._written: list[str] = []
        self._ended: str | None = None  # by `exit` or `return`
        self.steps = steps

    def follow(self, statements: list[str], arguments: list[str] | None) -> None:
        outer, self._arguments, depth, at = self._arguments, arguments, len(self._open), 0
        while at < len(statements) and self.steps > 0:
            statement, at = statements[at], at + 1
            if (found := _DEFINITION.match(statement)) and (found[3] or statements[at : at + 1] == ["{"]):
                at += not found[3]
                body, braces = [statement[found.end() :].strip()], 1
                while braces and at < len(statements):
                    braces += _opens_group(statements[at]) - statements[at].startswith("}")
                    body, at = [*body, statements[at]], at + 1
                self.steps -= len(body) // 8
                self._functions[found[1] or found[2]] = body[:-1]
                statement = "}" if braces else ""
            while statement:
                self.steps -= 1 + len(statement) // 200
                statement = self._take(statement).strip() if self.steps > 0 else ""
        if len(self._open) != depth and self.steps > 0:
            raise _Unbalanced
        del self._open[depth:]
        self._arguments = outer

    def with_functions(self) -> str:
        """Those that the result names come first, as definitions."""
        text = named = "\n".join(self._written)
        while names := sorted(self._functions.keys() & set(re.findall(r"[\w:.-]+", named))):
            self._written, self._ended = [], None
            for name in names:
                self._written.append(f"{name}() {{ :")
                self._open.append(_Branch("", None))
                self.follow(self._functions.pop(name), None)
                self._open.pop()
                self._written.append("}")
            named = "\n".join(self._written)
            text = f"{named}\n{text}"
        return text

    def _runs(self) -> bool | None:
        verdicts = [each.runs for each in self._open]
        return False if self._ended or False in verdicts else None if None in verdicts else True

    def _start(self, end: str, runs: bool | None, written: str = "") -> _Branch:
        if len(self._open) >= _MOST_NESTING:
            raise _Unbalanced
        is_written = bool(written) and self._runs() is not False
        self._written += [written] * is_written
        self._open.append(_Branch(end, runs, is_written))
        return self._open[-1]

    def _innermost(self, end: str) -> _Branch:
        if not self._open or self._open[-1].end != end:
            raise _Unbalanced
        return self._open[-1]

    def _take(self, statement: str) -> str:
        """It returns what is left of the statement, as after `then`."""
        word, rest = [*statement.split(None, 1), ""][:2]
        if word in ("fi", "esac", "done", "}") or (word[0] == ")" and self._open and self._open[-1].end == ")"):
            branch = self._innermost(word if word[0] != ")" else ")")
            self._open.pop()
            self._written += [self._filled(statement)] * branch.is_written
            self._arguments = None if branch.holders else self._arguments
        elif word == ";;":
            self._innermost("esac").is_between_arms = True
        elif self._open and self._open[-1].is_between_arms:
            return self._take_arm(statement)
        elif word in ("if", "elif", "else"):
            branch = self._start("fi", True) if word == "if" else self._innermost("fi")
            branch.runs = negated(branch.earlier)
            verdict = True if word == "else" else holds(self._filled(rest, in_test=True))
            if verdict is None and not (rest.startswith("[") and "$(" not in rest):
                self._take_plain(rest)
            self._choose(branch, verdict)
            return rest if word == "else" else ""
        elif word == "then":
            self._innermost("fi")
            return rest
        elif word == "do":
            self._written += ["do :"] * self._innermost("done").is_written
            return rest
        elif word == "case":
            return self._take_case(rest)
        elif word in ("for", "while", "until", "select") or re.search(r"\|\s*while ", statement):
            self._take_loop(statement)
        elif (found := _GUARDED.fullmatch(statement)) and (verdict := holds(self._filled(found[1], True))) is not None:
            runs = verdict == (found[2] == "&&")
            if _opens_group(found[3]) and found[3].startswith("{"):
                self._start("}", runs, "{ :")
            return found[3].removeprefix("{") if runs or found[3].startswith("{") else ""
        elif _opens_group(statement) and (found := _OPENS_GROUP.search(statement)):
            self._start("}", None if found.start() else True, f"{self._filled(statement[: found.end()])} :")
            return statement[found.end() :]
        elif _BRANCHES.search(statement) and is_subshell(statement) and self._runs() is not False:
            self._start(")", True, "( :")
            values = dict(self._values)
            self.steps -= 2 + len(values) // 64
            self.follow(statements_of(statement[1:-1]), self._arguments)
            self._values, self._ended = values, None
            return ")"
        elif statement == "(":
            self._start(")", None, "( :")
        else:
            self._take_plain(statement)
        return ""

    def _choose(self, branch: _Branch, verdict: bool | None) -> None:
        branch.runs = False if branch.earlier or verdict is False else None if branch.earlier is None else verdict
        branch.earlier = True if branch.earlier or verdict else None if None in (branch.earlier, verdict) else False

    def _take_case(self, rest: str) -> str:
        subject, _, arm = f"{rest} ".replace("\n", " ").partition(" in ")
        loop = self._open[-1] if self._open else None
        branch = self._start("esac", True)
        branch.is_between_arms = True
        if loop and not loop.holders.isdisjoint(re.findall(r"\w+", subject)):
            branch.holders, branch.left = loop.holders, loop.left
        else:
            branch.subject = literal(self._filled(subject.strip(), in_test=True) or '""')
        return arm

    def _take_arm(self, statement: str) -> str:
        branch, found = self._open[-1], _ARM.match(statement)
        if found is None:
            raise _Unbalanced
        patterns = [each.strip(" \"'") for each in found[1].split("|")[:16]]
        branch.is_between_arms = False
        if any(sign in found[1] for sign in "[?$"):
            self._choose(branch, None)
        elif not branch.holders:
            self._choose(branch, None if branch.subject is None else any(fits(branch.subject, p) for p in patterns))
        else:
            values = [literal(each) or "" for each in branch.left]
            at = next((at for at, value in enumerate(values) if any(fits(value, p) for p in patterns)), None)
            branch.runs = None if "*" in patterns or (at is None and "" in values) else at is not None
            self._arguments = branch.left[at:] if branch.runs else None
        return statement[found.end() :]

    def _take_loop(self, statement: str) -> None:
        found = _GOES_THROUGH_ARGUMENTS.match(statement) if self._arguments is not None else None
        self._forget_set_in(statement)
        branch = self._start("done", None, self._filled(statement))
        if found and self._arguments is not None:
            branch.holders, branch.left, self._arguments = {found[1] or found[2] or "1"}, self._arguments, None
            if found[1]:  # getopts gives each letter
                branch.left = [letter for each in branch.left if each[0] == "-" for letter in each[1:9]]

    def _take_plain(self, statement: str) -> None:
        if self._runs() is False:
            return
        # An arm that an argument chooses is as sure as the loop over the arguments is.
        is_in_arm = any(each.end == "esac" and each.holders for each in self._open)
        is_sure = all(each.runs or (is_in_arm and each.holders and each.end == "done") for each in self._open)
        filled = self._filled(statement)
        tokens = tokens_of(filled) if len(filled) < _LONGEST_VALUE else []
        name = literal(tokens[0]) if tokens else None
        if found := _ARRAY.fullmatch(filled):
            before = (self._values.get(f"{found[1]}[@]") or "") if found[2] or not is_sure else ""
            added = found[3] if is_sure or "dry" not in found[3] else ""  # it may be added, and may not
            self._values |= {found[1]: None, f"{found[1]}[@]": " ".join(f"{before} {added}".split())[:_LONGEST_VALUE]}
        elif found := _ASSIGNMENT.fullmatch(filled):
            self._forget_set_in(found[2])
            self._values[found[1]] = literal(found[2]) if is_sure and len(filled) < _LONGEST_VALUE else None
            if self._open and self._open[-1].holders and found[2].strip('"') == "$1":
                self._open[-1].holders.add(found[1])
        elif name in ("exit", "return", "shift") and len(tokens) < 3 and ")" not in filled:
            if name != "exit" and self._running:  # these reach only as far as their function
                is_sure = all(each.runs for each in takewhile(lambda each: each.end, reversed(self._open)))
            if name != "shift":
                self._ended = name if is_sure else None
            elif self._arguments is not None:
                self._arguments = self._arguments[1:] if is_sure and tokens[1:] in ([], ["1"]) else None
            return
        elif name in self._functions and name not in self._running and not re.search(r"[|&<>`]|\$\(", filled):
            self._running.append(name)
            self._start("", True)
            self.follow(self._functions[name], tokens[1:])
            self._open.pop()
            self._running.pop()
            self._ended = None if self._ended == "return" else self._ended
            return
        else:
            self._forget_set_in(statement)
            self._arguments = None if re.search(r"\b(?:shift|set --)", statement) else self._arguments
            for called in self._functions.keys() & tokens:  # it is read later, so what it sets is not known
                self.steps -= len(self._functions[called]) // 4
                self._forget_set_in("\n".join(self._functions[called]))
        self.steps -= len(filled) // 200
        self._written.append(filled)

    def _forget_set_in(self, statement: str) -> None:
        self.steps -= len(statement) // 100
        for name, names in _SET_OTHERWISE.findall(statement):
            self._values |= dict.fromkeys([name] if name else names.split())

    def _filled(self, statement: str, in_test: bool = False) -> str:
        def value(found: re.Match[str]) -> str:
            name, before = found[1] or found[4] or "@", statement[: found.start()]
            self.steps -= 1
            if name in "@*#":
                if self._arguments is None or (name != "#" and not found[0].startswith('"') and before.count('"') % 2):
                    return found[0]
                return str(len(self._arguments)) if name == "#" else " ".join(self._arguments)[:_LONGEST_VALUE]
            known, is_quoted = self._value(name, found[2] or "", found[3] or "", in_test), before.count('"') % 2
            if known is None or before.endswith("\\") or (before.count("'") % 2 and not is_quoted):
                return found[0]
            if is_quoted or _PLAIN.fullmatch(known):
                return found[0] if '"' in known else known or ('""' if in_test and not is_quoted else "")
            return found[0]

        if "[@]}" in statement:
            statement = _ELEMENTS.sub(
                lambda found: found[0] if (known := self._values.get(found[1])) is None else known, statement, 4
            )
        return _VARIABLE.sub(value, statement, 32) if "$" in statement else statement

    def _value(self, name: str, how: str, default: str, in_test: bool) -> str | None:
        """A variable that neither the call nor the script sets has its default. A switch, such as `FORCE`, is off."""
        default = "" if "?" in how else default.strip("\"'")
        if name.isdecimal():
            if self._arguments is None or len(name) > 1 or name == "0":
                return None
            token = "".join(self._arguments[int(name) - 1 : int(name)])
            if (known := literal(token)) is None:
                return token[1:-1] if token[0] == '"' else None
            return known or default or ("" if in_test or "-" in how else None)
        if name in self._values:
            return default if self._values[name] == "" else self._values[name]
        if name in ("HOME", "PWD", "TMPDIR") or name.startswith(("XDG_", "CLAUDE_", "CODEX_")):
            return None
        return default or ("" if in_test and is_switch(name) else None)


def _opens_group(statement: str) -> bool:
    """One that a later statement closes."""
    found = _OPENS_GROUP.search(statement) or _DEFINITION.match(statement) if "{" in statement else None
    return found is not None and not (
        statement[: found.end()].count("'") % 2 or statement[: found.end()].count('"') % 2
    )
