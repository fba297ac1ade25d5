"""Wherever an option stands among a program's words, every kind that reads commands sees the same effects."""

import random
import shlex

import pytest

from stoplog import Guard, Policy
from stoplog.calls.destructive.rows import families
from stoplog.calls.shell.file_changes import PROGRAMS, changes_of
from stoplog.calls.shell.reader import read_commands
from tests.commands import call

KINDS = ("destructive_actions", "blast_radius", "worktree_guard", "block_working_dir_changes", "github_policy")
RULES = [*({"kind": kind} for kind in KINDS), {"kind": "BlockForbiddenPaths", "params": {"patterns": [".env"]}}]
POLICY = Policy.from_mapping({"rules": RULES})

# The programs, their options, and their operands in order.
EXAMPLES = [
    ("rm grm", "-r, -f, -v", "src docs"),
    ("rimraf del-cli premove unlink rmdir", "-v", "src"),
    ("shred srm", "-u, -n 3, --size 1K", "notes.md"),
    ("chmod", "-R, -v", "777 src"),
    ("chown chgrp", "-R, --reference .worktrees/a", "/"),
    ("cp mv ln", "-f, -S .worktrees/old, --suffix .bak", ".env ~/.bashrc"),
    ("cp mv ln install", "-t ~/.config/autostart, -v", ".env"),
    ("install", "-m 644, -o me, --group staff", "x ~/.bashrc"),
    ("rsync", "-a, --delete, --log-file /tmp/log, -T /tmp/t, --bwlimit 9, -e ssh", "empty/ ~/"),
    ("rsync", "-a, --remove-source-files, --partial-dir .worktrees/p", "src host:backup"),
    ("mkdir", "-p, -m 700", "src/new"),
    ("venv virtualenv", "--clear", "env"),
    ("uv", "-p 3.12, -q", "venv env"),
    ("touch", "-r .worktrees/a, -c", "~/.zshrc"),
    ("truncate", "-s 0, -c", "~/.zshrc"),
    ("tee sponge ed ex vi vim nvim nano sd", "-a", "~/.zshrc"),
    ("sed", "-i, -e s/a/b/, -E", "~/.zshrc"),
    ("yq gawk perl ruby", "-i", "~/.zshrc"),
    ("dd", "bs=1M, of=/dev/sda", "if=x"),
    ("sort", "-o ~/.zshrc, -u", "x"),
    ("unzip", "-d src, -q", "a.zip"),
    ("tar gtar bsdtar", "-x, -f a.tar, -C ~/.claude", "hooks"),
    ("7z 7za 7zz", "-y, -o/home/dev/.claude", "x a.7z"),
    ("ditto", "-V", "conf ~/.claude"),
    ("curl", "-o ~/.zshrc, -s", "https://example.com/a"),
    ("wget", "-O ~/.zshrc, -q", "https://example.com/a"),
    ("git_push", "-f, -o ci.skip, --receive-pack x", "https://github.com/a/b main"),
    ("git_restore", "-s HEAD~1, -W", "src"),
    ("git_checkout", "-f, --conflict merge", "main"),
    ("git_clean", "-f, -d, -e keep", "src"),
    ("git_worktree", "-b topic, -f", "add ../other"),
]


def hits(command):
    decision = Guard(POLICY).check(call("s", "Bash", command=command) | {"cwd": "/home/dev/app"})
    return [(hit.rule, hit.verdict, hit.reason.partition(":")[0] * (hit.rule == KINDS[0])) for hit in decision.hits]


def moved(chance, options, operands):
    words = list(operands)
    for option in options:
        words.insert(chance.randint(0, len(words)), option)
    return " ".join(words)


def test_every_program_whose_options_can_move_has_an_example():
    assert PROGRAMS.keys() - {name for names, _, _ in EXAMPLES for name in names.split()} == {"find", "gfind"}


@pytest.mark.parametrize("programs, options, operands", EXAMPLES)
def test_programs_that_change_files(programs, options, operands):
    chance = random.Random(programs)
    for program in (name.replace("_", " ") for name in programs.split()):
        usual = f"{program} {options.replace(',', '')} {operands}"
        changes = changes_of(read_commands(usual)[0])
        assert changes or hits(usual)
        for _ in range(12):
            command = f"{program} {moved(chance, options.split(', '), operands.split())}"
            assert changes_of(read_commands(command)[0]) == changes, command
            assert hits(command) == hits(usual) or program in ("perl", "ruby"), command


@pytest.mark.parametrize("family", families())
def test_a_rows_options_may_stand_anywhere_after_its_program(family):
    """Those with a value after `=`, which cannot be taken for anything else. Git's follow their subcommand."""
    chance = random.Random(family)
    for row in families()[family].commands:
        for example in (*row.stops, *row.passes):
            command, *others = read_commands(example)
            is_plain = not (others or set(example) & set("$<>|*~") or {"--", "help"} & set(example.split()))
            if is_plain and command.name in row.match.split()[0].split("|"):
                words = shlex.split(example)
                first = len(words) - len(command.arguments) + (command.git is not None)
                options = [word for word in words[first:] if word.startswith("--") and "=" in word] or ["--color=no"]
                rest = [word for word in words[first:] if word not in options]
                at = chance.choice([n for n in range(len(rest) + 1) if n == 0 or not rest[n - 1].startswith("-")])
                assert hits(shlex.join([*words[:first], *rest[:at], *options, *rest[at:]])) == hits(example), example
