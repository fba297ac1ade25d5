"""SQL that drops, empties or changes a whole table. The parser is loaded only for text that names such a statement."""

import logging
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from stoplog.calls.destructive.effects import HOLE, Harm, unreadable

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

CHARACTERS, _BRACKETS = 16_384, 800
_PARSED_TOKENS, _PARSED_BRACKETS = 200, 6  # a statement past these is judged by whether it has a WHERE at all
_PARSED_STATEMENTS = 40
_TRIGGER = re.compile(r"(?i)\b(?:drop|truncate|delete|update|replace\s+table)\b")
_LOOKS_LIKE = re.compile(
    r"(?is)\s*+(?:--|/\*|\(|(?:drop|truncate|delete|update|alter|begin|start|with|select|insert|create|set|use|do|explain)\b)"
)
_OBJECTS = ("TABLE", "DATABASE", "SCHEMA")
_STARTS = ("DROP", "TRUNCATE", "DELETE", "UPDATE", "ALTER", "WITH", "DO", "EXPLAIN", "CREATE")
_BEFORE_NAME = re.compile(
    r"(?:(?:CREATE|OR|REPLACE|TEMP|TEMPORARY|TABLE|IF|NOT|EXISTS|DROP|TRUNCATE|DELETE|FROM|UPDATE) )*+"
)
_LEADING = ("BEGIN", "THEN", "ELSE", "LOOP", "GO")
_BACKUP = "Take a backup first, or rehearse it in a transaction that you roll back."


def sql_harms(text: str, dialect: str | None = None, is_surely_sql: bool = True, is_lenient: bool = True) -> list[Harm]:
    """Text that may be anything, such as a search, counts only if the statement parses.

    With `is_lenient`, a temporary table that the text itself makes may be dropped or emptied.
    """
    if not _TRIGGER.search(text) or not (is_surely_sql or _LOOKS_LIKE.match(text)):
        return []
    if len(text) > CHARACTERS or text.count("(") > _BRACKETS:
        return [unreadable("SQL", f"it is past {CHARACTERS:,} characters or {_BRACKETS:,} brackets")]
    from sqlglot import Dialect
    from sqlglot.errors import SqlglotError

    logging.getLogger("sqlglot").disabled = True  # its warnings would quote the statement
    harms: list[Harm] = []
    is_read = False
    # The dialects differ in where a string or a comment ends.
    may_differ = "\\" in text or "#" in text or "`" in text
    for name in [dialect] if dialect else ["postgres", "mysql"][: 1 + may_differ]:
        grammar = Dialect.get_or_raise(name)
        try:
            harms = harms or list(
                islice(_harms(_tokens(grammar, text.replace(HOLE, "unknown")), grammar, is_surely_sql, is_lenient), 1)
            )
        except SqlglotError:
            continue
        is_read = True
    return harms if is_read or not is_surely_sql else [unreadable("SQL", "a quote or a comment in it does not end")]


def _tokens(grammar: Any, text: str) -> "list[Token]":
    # A client's own commands, such as `\c app` and `.mode csv`, end with their line.
    tokens: list[Token] = grammar.tokenize(re.sub(r"(?im)^[ \t]*+(?:[\\.][a-z].*|go[ \t]*+)$", ";", text))
    return tokens


def _statements(tokens: "list[Token]") -> "Iterator[list[Token]]":
    statement: list[Token] = []
    for token in tokens:
        if token.token_type.name == "SEMICOLON":
            yield statement
            statement = []
        elif statement or token.text.upper() not in _LEADING:
            statement.append(token)
    yield statement


def _harms(tokens: "list[Token]", grammar: Any, is_surely_sql: bool, is_lenient: bool = False) -> Iterator[Harm]:
    statements = [each for each in _statements(tokens) if each]
    firsts = [each[0].text.upper() for each in statements]
    if firsts[-1:] == ["ROLLBACK"] and "COMMIT" not in firsts and tokens[0].text.upper() in ("BEGIN", "START"):
        # A rehearsal. MySQL commits at once whatever is not a change of rows.
        statements = [each for each in statements if each[0].text.upper() not in ("DELETE", "UPDATE")]
    temporary = set()
    for number, statement in enumerate(each for each in statements if each[0].text.upper() in _STARTS):
        words = [token.text.upper() if "STRING" not in token.token_type.name else "''" for token in statement]
        command = " ".join(token.text for token in statement[:3])
        if words[0] == "CREATE":
            name, rest = _table_in(words)
            if is_lenient and words[1:2] in (["TEMP"], ["TEMPORARY"]):
                temporary.add(name)
            elif words[1:4] == ["OR", "REPLACE", "TABLE"] and ("SELECT" not in rest or f"FROM {name} " in rest):
                yield Harm("data", "CREATE OR REPLACE TABLE", f"would replace it with all its data. {_BACKUP}")
            continue
        if (
            temporary
            and words[0] != "WITH"
            and _table_in(words)[0] in temporary
            and (words[0] == "UPDATE" or "," not in words)
        ):
            continue
        if words[0] in ("DO", "EXPLAIN"):
            inner = " ".join(token.text for token in statement[1:])
            runs = words[0] == "DO" or "ANALYZE" in inner[:40].upper()
            if runs and (start := _TRIGGER.search(inner)):
                body = _tokens(grammar, inner[start.start() :].rstrip("$ "))
                plain = (each for each in _statements(body) if each and each[0].text.upper() not in ("DO", "EXPLAIN"))
                yield from (
                    harm for each in islice(plain, _PARSED_STATEMENTS) for harm in _harms(each, grammar, is_surely_sql)
                )
            continue
        tree = _parsed(statement, grammar) if number < _PARSED_STATEMENTS else None
        if tree is None and not is_surely_sql:
            continue
        if words[0] == "TRUNCATE":
            yield Harm("data", command, f"would empty the table. {_BACKUP}")
        elif words[0] == "DROP" or (words[0] == "ALTER" and _drops_data(words)):
            lost = "it with all its data" if words[1:2] and words[1] in _OBJECTS else "part of the database"
            yield Harm("data", command, f"would remove {lost}. {_BACKUP}")
        elif words[0] != "ALTER" and (_changes_every_row(tree) if tree else _lacks_where(words)):
            yield Harm(
                "data",
                command,
                "would change every row, since it has no real WHERE. Narrow it to the rows that you mean.",
            )


def _table_in(words: list[str]) -> tuple[str, str]:
    """The table that a statement starts with, and the rest."""
    name, _, rest = _BEFORE_NAME.sub("", " ".join(words).replace(" . ", "."), 1).partition(" ")
    return name, f"{rest} "


def _drops_data(words: list[str]) -> bool:
    harmless = ("CONSTRAINT", "INDEX", "KEY", "DEFAULT", "NOT", "FOREIGN KEY", "PRIMARY KEY", "FOREIGN", "CHECK")
    return any(word == "DROP" and following not in harmless for word, following in pairwise(words)) or (
        "DELETE" in words and "ON" not in words and "WHERE" not in words
    )


def _lacks_where(words: list[str]) -> bool:
    return ("DELETE" in words or "UPDATE" in words) and "WHERE" not in words


def _parsed(statement: "list[Token]", grammar: Any) -> Any:
    from sqlglot import exp

    brackets = sum(
        token.text in ("(", "[", "{") or token.text.upper() in ("CASE", "NOT", "-", "~", "+", "INTERVAL", "JOIN")
        for token in statement
    )
    if len(statement) > _PARSED_TOKENS or brackets > _PARSED_BRACKETS:
        return None
    try:
        [tree] = grammar.parser().parse(statement, "")
    except Exception:  # its own errors, and others on text that is far from SQL
        return None
    return None if isinstance(tree, exp.Command) else tree


def _changes_every_row(tree: Any) -> bool:
    from sqlglot import exp

    def narrows(condition: Any) -> bool:
        condition = condition.unnest()
        if isinstance(condition, exp.Connector):
            return (any if isinstance(condition, exp.And) else all)(map(narrows, condition.flatten()))
        if isinstance(condition, exp.EQ | exp.GTE | exp.LTE) and condition.this == condition.expression:
            return False
        if isinstance(condition, exp.Like | exp.ILike) and condition.expression.name == "%":
            return False
        return condition.find(exp.Column, exp.Select) is not None or condition in (exp.false(), exp.Literal.number(0))

    changes = tree.find_all(exp.Delete, exp.Update)
    return any(not (each.args.get("where") and narrows(each.args["where"].this)) for each in changes)
