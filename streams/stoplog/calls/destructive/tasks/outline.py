"""The lines of a program that one call would reach, in any language that is indented in the usual way.

It is no parser. A block is a line with the deeper lines after it, a function counts once a reached line names it, and
a branch is left out only where the call's own arguments rule it out.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from stoplog.calls.destructive.tasks.statements import all_of, any_of, negated

_MOST_LINES, _LONGEST_LINE, _MOST_NESTING, _MOST_STRINGS = 1_200, 400, 24, 4_000
_LONGEST_CONDITION = 120
_STRING_OR_COMMENT = re.compile(
    r"""(?<!\S)(?:\#(?![{\[])|//)[^\n]*+|(?<!\S)/\*.*?(?:\*/|\Z)|(\"\"\"|''')(.*?)(?:\1|\Z)"""
    r"""|<<<?[~-]?['"]?([A-Z]{3,9})\b['"]?[^\n]*+\n?(.*?)(?:\n[ \t]{0,40}+\3\b|\Z)"""
    r"""|(?:\b[fr])?(?:"((?:[^"\\\n]++|\\.)*+)"?|'((?:[^'\\\n]++|\\.)*+)'?|`((?:[^`\\]++|\\.)*+)`?)""",
    re.DOTALL,
)
STRING = re.compile(r'["`](\d+)["`]')  # what stands in a string's place
_MODIFIERS = r"(?:(?:export|default|async|pub|public|private|protected|static|suspend|override) )*+"
_FUNCTION = re.compile(
    rf"{_MODIFIERS}(?:(?:defp?|function|func(?: \([^)]*+\))?|fn|fun|sub) (?:self\.)?(\w++)"
    r"|(?:const|let) (\w++) = (?:async )?(?:function|(?:\([^)]*+\)|\w++)(?::[^=]*+)? ?=>)"
    r"|(?!(?:if|for|while|switch|catch)\b)(\w++)\([^)\"]*+\)(?::[^{]*+)? ?\{$)"
)
_HANDLES_REQUESTS = re.compile(
    r"\w{1,20}\.(?:get|post|put|patch|delete|route|use|on|HandleFunc)\(\"\d+\",.*(?:=>|func)"
)
_CONDITION = re.compile(r"(?:\} ?)?(?:(else? ?if|elif|elsif|if|unless)\b ?(.*)|(?:else|default)\b(?! ?[=.(]))")
_AFTER = re.compile(r"(?!.* else )(.*?) (if|unless) (.*)")
_LABEL = re.compile(
    r'(?:case|when) ("\d+"(?:(?:, ?| ?\| ?)"\d+")*+)|(?:\[|Some\()?("\d+")[\])]? (?:=>|->)|.{0,30}?\.command\(("\d+")'
    r'|("\d+"|\w++): (?:async |lambda|function|\(\) =>)'
)
_COMPARISON = re.compile(r'(.*?) ?([=!])==? ?"(\d+)"')
_IS_ARGUMENT = re.compile(r"(?i)arg[sv]|action|cmd|command|mode|\bsub|task|\bop\b|operation|verb")
_LEAVES = re.compile(r"(?:return|continue|next|abort|raise|throw|(?:sys\.|process\.|os\.)?[eE]xit)\b")
_SET = re.compile(r"(?:(?:const|let|var|val|final) )?[$@]?(\w++)(?:: ?\w+)? ?:?= ?(?!=)(.*?);?")
_OFF_BY_DEFAULT = re.compile(r"(\w++)(?:: ?bool)? ?= ?(?:typer\.Option\()?False")
_STARTS = ("main", "Main", "handle", "execute", "__invoke")


class Block(NamedTuple):
    line: str
    inner: list["Block"]

    def lines(self) -> Iterator[str]:
        yield self.line
        for block in self.inner:
            yield from block.lines()


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


class ProgramOutline:
    def __init__(self, text: str, arguments: tuple[str, ...] = (), settings: tuple[str, ...] = ()) -> None:
        self.strings: list[str] = []
        self.functions: dict[str, list[Block]] = {}
        self.expressions: dict[str, str] = {}  # by the name that each is assigned to
        self.arguments = arguments
        self._words = [each for each in arguments if not each.startswith("-")]
        self._switches: dict[str, bool] = {}
        self._verdicts: dict[str, bool | None] = {}  # of the expressions
        self._commands: dict[str, list[str]] = {}  # the functions that a decorator makes commands, and their names
        self.blocks = self._blocks(_STRING_OR_COMMENT.sub(self._number, text, _MOST_STRINGS))
        self._counts = Counter(self.strings)
        for name, _, value in (each.partition("=") for each in (*settings, *arguments)):
            if name.startswith("-") or value:
                self._switches[_plain(name)] = value.lower() not in ("0", "false", "no")

    def _number(self, found: re.Match[str]) -> str:
        if found.lastindex is None:
            return ""
        self.strings.append(found[found.lastindex])
        return f"`{len(self.strings) - 1}`" if found.lastindex == 7 else f'"{len(self.strings) - 1}"'

    def strings_in(self, code: str) -> list[str]:
        numbers = (int(each) for each in STRING.findall(code) if len(each) < 5)
        return [self.strings[number] for number in numbers if number < len(self.strings)]

    def _blocks(self, code: str) -> list[Block]:
        around, decorators = [(-1, Block("", []))], []
        for whole in [each for each in code.split("\n") if each.strip()][:_MOST_LINES]:
            block, indent = Block(whole.strip()[:_LONGEST_LINE], []), len(whole) - len(whole.lstrip())
            goes_on = block.line[0] in ")]{}." and not _CONDITION.match(block.line)
            while around[-1][0] >= indent + goes_on:
                around.pop()
            self._note(block.line)
            if block.line[0] == "@" and "=" not in block.line.partition("(")[0]:
                decorators.append(block)
            else:
                if found := _FUNCTION.match(block.line):
                    self._define(found[found.lastindex or 0], block, decorators)
                    decorators = []
                around[-1][1].inner.append(block)
                decorators = [] if around[-1][1].line[:1] != "@" and not goes_on else decorators
            if not goes_on and len(around) < _MOST_NESTING:
                around.append((indent, block))
        return around[0][1].inner

    def _define(self, name: str, block: Block, decorators: list[Block]) -> None:
        self.functions.setdefault(name, []).append(block)
        block.inner.extend(decorators)
        for decorator in decorators:
            if ".command" in decorator.line:
                self._commands[name] = [name, *self.strings_in(decorator.line)[:1]]

    def _note(self, line: str) -> None:
        """The options that the line declares, and what it assigns."""
        if found := _SET.fullmatch(line):
            self.expressions[found[1]] = found[2]
        if '"' in line and not re.search(r"(?i)default\W++(?!false|none)|store_false|, true\b", line):
            for text in self.strings_in(line):
                names = re.findall(r"(?:^|\{|, )--([\w-]+)", text[:1_000]) if "--" in text else []
                self._switches |= dict.fromkeys(map(_plain, names or [text] * ("flag.Bool" in line)), False)

    def function_named(self, word: str) -> list[Block]:
        return [block for name, blocks in self.functions.items() if _plain(name) == _plain(word) for block in blocks]

    def entry_points(self) -> list[Block]:
        """Where the program starts when it is run as a whole."""
        words = set(map(_plain, self._words))
        chosen = [name for name, called in self._commands.items() if not words.isdisjoint(map(_plain, called))]
        names = (*_STARTS, *(self._commands if len(self._commands) == 1 else chosen))
        return [Block("", self.blocks), *(block for name in names for block in self.functions.get(name, ()))]

    def reached_from(self, starts: list[Block]) -> list[str]:
        for start in starts:
            self._switches = dict.fromkeys(map(_plain, _OFF_BY_DEFAULT.findall(start.line)), False) | self._switches
        first = _plain(self._words[0]) if self._words else ""
        picked = {name for name in self.functions if first and _plain(name).endswith(first)}
        blocks, seen, reached = list(starts), set(map(id, starts)), []
        for block in blocks:  # grows as calls are found
            lines = [block.line]
            self._follow(block.inner, lines)
            reached += lines
            for line in lines:
                # A table of commands names them all, and the first argument picks one.
                for name, call in re.findall(r"(\w++)( ?\()?", line):
                    if name in self.functions and (call or not picked or name in picked or line[0] == "@"):
                        new = [] if id(self.functions[name]) in seen else self.functions[name]
                        blocks += [each for each in new if id(each) not in seen]
                        seen.add(id(self.functions[name]))
        return reached

    def _follow(self, blocks: list[Block], lines: list[str]) -> bool:
        """It says whether these surely end their function."""
        earlier: bool | None = False
        is_choice = None
        for block in blocks:
            line, rest = block.line, block.line
            runs: bool | None = None
            if _FUNCTION.match(line) or _HANDLES_REQUESTS.match(line):
                continue
            if found := _CONDITION.match(line):
                condition, rest = _split_condition(found[2] or "")
                earlier = False if found[1] in ("if", "unless") else earlier
                verdict = self._holds(condition) if found[1] else True
                verdict = negated(verdict) if found[1] == "unless" else verdict
                runs, earlier = all_of([negated(earlier), verdict]), any_of([earlier, verdict])
            elif labels := self._labels(block):
                if is_choice is None:
                    is_choice = any(word in self._words for each in blocks for word in self._labels(each))
                # A label is ruled out only if the arguments choose another beside it.
                runs = any(word in self._words for word in labels) if is_choice else None
                earlier = any_of([earlier, runs])
            elif found := _AFTER.fullmatch(line):
                rest, runs = found[1], negated(self._holds(found[3])) if found[2] == "unless" else self._holds(found[3])
            elif _LEAVES.match(line):
                runs = True
            if runs is not False:
                lines.append(line)
                if (self._follow(block.inner, lines) or _LEAVES.match(rest)) and runs:
                    return True
        return False

    def _labels(self, block: Block) -> list[str]:
        """The words that choose it: of a `case`, of an entry in a table of functions, or of a chained `.command`."""
        is_chained = bool(block.inner) and block.inner[0].line.startswith(".command(")
        if (found := _LABEL.match(block.inner[0].line if is_chained else block.line)) is None:
            return []
        label = found[found.lastindex or 0]
        return [each.partition(" ")[0] for each in self.strings_in(label)] or [label]

    def _holds(self, condition: str, depth: int = 0) -> bool | None:
        if len(condition) > _LONGEST_CONDITION:
            return None
        choices = (re.split(r" and |&&", each) for each in re.split(r" or |\|\|", condition))
        return any_of([all_of([self._term(term.strip(" ()"), depth) for term in each]) for each in choices])

    def _term(self, term: str, depth: int) -> bool | None:
        if found := re.match(r"not |! ?", term):
            return negated(self._term(term[found.end() :].lstrip("(!"), depth)) if term[:2] != "!!" else None
        texts = self.strings_in(term)
        if (found := _COMPARISON.fullmatch(term)) and texts and _IS_ARGUMENT.search(found[1]):
            is_given = any(texts[-1] in (each, each.partition("=")[2]) for each in self.arguments)
            if not is_given and not self._words and self._counts[texts[-1]] > 1:  # it may be the default
                return None
            return is_given == (found[2] == "=")
        if len(texts) == 1 and texts[0].startswith("-") and re.search(r"(?i)\.include|\.has\(| in |\.contains", term):
            return self._switches.get(_plain(texts[0]), False) != (" not in " in term)
        if re.search(r"[=<> ]", term.replace("->", ".")):
            return None
        name = texts[0] if texts else "".join(re.findall(r"\w+", term)[-1:])
        is_assigned = name == term.lstrip("$*") and not depth and name in self.expressions
        if is_assigned and name not in self._verdicts:
            self._verdicts[name] = self._holds(self.expressions[name], 1)
        verdict = self._verdicts[name] if is_assigned else None
        return self._switches.get(_plain(name)) if verdict is None else verdict


def _split_condition(text: str) -> tuple[str, str]:
    """The condition, and what follows it on its line."""
    depth = 0
    for at, sign in enumerate(text):
        depth += (sign in "([") - (sign in ")]")
        is_closed = text[0] == "(" and sign == ")" and not re.match(r" ?(?:and|or|[&|=!.])", text[at + 1 :])
        if not depth and (is_closed or sign == "{" or text[at : at + 2] in (":", ": ")):
            return text[: at + is_closed], text[at + 1 :].strip(" {")
    return re.sub(r" (?:do|then)$", "", text), ""
