"""What the shell reader returns, and its limits. Every command here is data. Never run one."""

import pytest

from benchmarks.shell_reader import HOSTILE, SHELL_KINDS, bash_accepts, recorded_commands
from stoplog import Guard, Policy
from stoplog.calls.shell import limits, tool_commands
from stoplog.calls.shell.reader import read_commands
from tests.recorded import needs_traces


def words(text):
    return [[word.text for word in command.words] for command in read_commands(text)]


def causes(text):
    return [command.unreadable for command in read_commands(text) if command.unreadable]


def decide(command):
    guard = Guard(Policy.parse(SHELL_KINDS))
    return guard.check({"session": "s", "type": "tool_call", "tool": "Bash", "args": {"command": command}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=1 sudo -u app make 'a b' > log c # d", [["make", "a b", "c"]]),
        (r"echo $'\101\x42\u00e9\U0001F600\t\0' \a\ b", [["echo", "ABé😀\t", "a b"]]),
        ('echo "a\\b\\"\\$" \'\\\'', [["echo", 'a\\b"$', "\\"]]),
        ("echo {\U0010ffff é\xa0b", [["echo", "{\U0010ffff", "é\xa0b"]]),
        ("a $(b `c`) && d", [["a", "$(b `c`)"], ["b", "`c`"], ["c"], ["d"]]),
        ("env -S 'a b' 'c d'", [["env", "-S", "a b", "c d"], ["a", "b", "c d"]]),
        ("find a b -ok c {}.x +", [["find", "a", "b", "-ok", "c", "{}.x", "+"], ["c", "a.x"], ["c", "b.x"]]),
        (["sudo", "a", "$b; c"], [["a", "$b; c"]]),
    ],
)
def test_commands_come_in_the_order_of_the_text_with_their_words(text, expected):
    assert words(text) == expected


def test_redirections_are_not_words():
    (command,) = read_commands("2>&1 a >>log <in '>' <<E\nbody\nE")
    assert [word.text for word in command.words] == ["a", ">"]
    found = [(each.operator, each.target.text, each.writes) for each in command.redirections]
    assert found == [(">&", "1", False), (">>", "log", True), ("<", "in", False), ("<<", "body\n", False)]


def test_a_command_in_a_group_or_script_has_the_stage_that_holds_it():
    stages = {
        command.name: [stage for _, stage in command.place.stages] for command in read_commands("a | (b; eval c); d")
    }
    assert stages == {"a": [0], "b": [1], "eval": [1], "c": [1], "d": []}


def test_the_reader_goes_on_after_an_unreadable_command():
    assert [(command.name, bool(command.unreadable)) for command in read_commands("$A; b")] == [
        ("", True),
        ("b", False),
    ]


def test_the_lines_before_a_syntax_error_are_read():
    assert ["git", "push"] in words("git push\necho 'open")


@pytest.mark.parametrize("part", ["a", "a ", "é"])
def test_a_text_is_read_up_to_the_size_limit(part):
    text = ("echo " + part * limits.CHARACTERS)[: limits.CHARACTERS]
    assert causes(text) == []
    assert causes(text + "a") == [limits.TOO_LONG]


def test_a_long_script_is_read_and_a_flood_of_commands_is_not():
    line = "grep -n 'def main' src/app.py | head -n 20\n"
    assert causes(line * 900) == []
    assert limits.TOO_INVOLVED in causes("a;" * 30_000)


@pytest.mark.parametrize("opener", ["$(", '"$(', "<("])
def test_substitutions_nest_eight_deep(opener):
    closer = ')"' if '"' in opener else ")"
    assert causes(f"a {opener}" * 8 + "a" + closer * 8) == []
    assert causes(f"a {opener}" * 9 + "a" + closer * 9) == [limits.TOO_DEEP]
    assert causes(f"a {opener}" * 5_000 + "a" + closer * 5_000) == [limits.TOO_DEEP]


@pytest.mark.parametrize(("length", "subcommand"), [(16, "push"), (17, None)])
def test_git_aliases_chain_up_to_sixteen(length, subcommand):
    names = [f"a{number}" for number in range(length)]
    aliases = (f"-c alias.{name}={meaning}" for name, meaning in zip(names, [*names[1:], "push"], strict=True))
    (command,) = read_commands(f"git {' '.join(aliases)} a0")
    assert (command.git and command.git.subcommand, bool(command.unreadable)) == (subcommand, subcommand is None)


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_text_hides_nothing_after_it(name):
    start, part, end = HOSTILE[name]
    end += "\nrm -r /" if "heredoc" not in name else "\n$(rm -r /)"
    decision = decide(start + part * ((limits.CHARACTERS - len(start) - len(end)) // len(part)) + end)
    assert (decision.verdict, decision.error) == ("deny", None)


def test_a_command_is_read_once_for_all_rules(monkeypatch):
    read = []
    monkeypatch.setattr(tool_commands, "read_commands", lambda command: read.append(command) or read_commands(command))
    assert len(decide("cd /; rm -r a").hits) == 3
    assert read == ["cd /; rm -r a"]


@needs_traces
def test_every_recorded_command_that_is_unreadable_is_invalid_bash():
    commands = set(recorded_commands())
    assert len(commands) > 5_000
    assert [command for command in commands if causes(command) and bash_accepts(command)] == []
