"""A shell script cut into statements, and the tests in it that plain values decide."""

import operator
import re
from collections.abc import Callable

_MOST_STATEMENTS = 1_500
_QUOTED = r"""\\.|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?"""
_BRACKETS = rf"""\((?:[^()'"\\]++|{_QUOTED}|\((?:[^()'"\\]++|{_QUOTED})*+\))*+\)"""
_STATEMENT = re.compile(
    rf"""\s*+((?:[^\n;'"\\#&|(]++|{_QUOTED}|(?<=\S)\#|(?:&&|\|\|?)\s*+|{_BRACKETS}|[&(])*+)"""
    r"(?:#[^\n]*+)?(;;&?|;&|.|\Z)",
    re.DOTALL,
)
_SWITCH = re.compile(r"(?i)dry|force|reset|confirm|apply|wipe|purge|clean|drop|fresh|push|publish|yes|really")
_HEREDOC = re.compile(r"""(?<!<)<<-? *+['"\\]?([A-Za-z_]\w*+)""")
_TOKEN = re.compile(rf"""(?:[^\s'"\\]++|{_QUOTED})++""", re.DOTALL)
_LITERAL = re.compile(r"""'([^']*+)'|"([^"$`\\]*+)"|([^\s'"$`\\;&|<>(){}]*+)""")
_BRACKETED = re.compile(r"(?:\[\[?|test) | \]\]?$")
_NUMBERS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def statements_of(text: str) -> list[str]:
    """Without comments. A subshell is one statement, and so is `;;`. A heredoc's body stays with its statement."""
    statements: list[str] = []
    text, at, waiting = text.replace("\\\n", " "), 0, None
    for _ in range(2 * _MOST_STATEMENTS):
        found = _STATEMENT.match(text, at)
        if found is None or at >= len(text) or len(statements) >= _MOST_STATEMENTS:
            break
        at = found.end()
        if "<<" in found[1] and (opened := _HEREDOC.search(found[1])) and f"\n{opened[1]}\n" not in found[1]:
            waiting = len(statements), opened[1]
        statements += [found[1].strip()] * bool(found[1].strip()) + [";;"] * (len(found[2]) > 1)
        if waiting and found[2] == "\n":
            end = _end_of_heredoc(text, at, waiting[1])
            statements[waiting[0]] += "\n" + text[at:end]
            at, waiting = end, None
    return statements


def _end_of_heredoc(text: str, at: int, word: str) -> int:
    while at < len(text):
        end = text.find("\n", at) % (len(text) + 1)
        if text[at:end].strip() == word:
            return end
        at = end + 1
    return len(text)


def is_subshell(statement: str) -> bool:
    return statement[0] == "(" and statement[:2] != "((" and re.fullmatch(_BRACKETS, statement, re.DOTALL) is not None


def tokens_of(statement: str) -> list[str]:
    """Its words, with their quotes."""
    return _TOKEN.findall(statement)


def literal(token: str) -> str | None:
    found = _LITERAL.fullmatch(token)
    return found and (found[1] or found[2] or found[3] or "")


def is_switch(name: str) -> bool:
    """Whether a variable is one that people set for a single call, and not in their environment."""
    return _SWITCH.search(name) is not None


def fits(value: str, pattern: str) -> bool:
    """Of a pattern with a `*`, only its two ends are compared."""
    start, star, end = pattern.partition("*")
    return value.startswith(start) and value.endswith(end.rpartition("*")[2]) if star else value == start


def any_of(verdicts: list[bool | None]) -> bool | None:
    return True if True in verdicts else None if None in verdicts else False


def all_of(verdicts: list[bool | None]) -> bool | None:
    return False if False in verdicts else None if None in verdicts else True


def negated(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def holds(condition: str) -> bool | None:
    """None if it depends on more than the values that stand in it."""
    if len(condition) > 300 or ("||" in condition and "&&" in condition):
        return None
    combined = any_of if "||" in condition else all_of
    return combined([_term(each.strip(), "[" in condition) for each in re.split(r"\|\||&&", condition)])


def _term(term: str, is_in_brackets: bool) -> bool | None:
    if term.startswith("! "):
        return negated(_term(term[2:].strip(), is_in_brackets))
    match [literal(token) for token in tokens_of(_BRACKETED.sub("", term))]:
        case ["true" | "false" as word] if not is_in_brackets:
            return word == "true"
        case ["-z" | "-n" as test, str(value)]:
            return bool(value) == (test == "-n")
        case [str(value), "=" | "==" | "!=" as test, str(pattern)]:
            return fits(value, pattern) == (test != "!=")
        case [str(left), str(test), str(right)] if test in _NUMBERS and left.isdecimal() and right.isdecimal():
            return _NUMBERS[test](int(left), int(right))
    return None
