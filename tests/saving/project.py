"""A real project with every kind of unsaved work, and an agent that works in it through the real hook."""

import json
import os
import stat
import subprocess
from pathlib import Path

from stoplog.hooks.setup import hook_words

GIT = {f"GIT_{who}_{what}": "a@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
MAKEFILE = """\
clean:
\trm -rf results local.db
wipe:
\tgit reset -q --hard && git clean -qfdx
prune:
\tgit branch -qD spike && git stash clear && git reflog expire --expire=now --all && git gc -q --prune=now
"""
SETUP = r"""
git init -qb main; mkdir -p src/deep docs results empty
printf '*.db\nresults/\nsettings.local\nnode_modules/\n' > .gitignore
for name in src/cart.py src/tax.py src/deep/old.py docs/guide.md; do seq -f "$name %g" 9 > $name; done
printf '#!/bin/sh\nrm -rf docs notes.md\n' > reset.sh; chmod 755 reset.sh; ln -s docs/guide.md link
git add .; git commit -qm first; git tag -am one v1
echo second >> src/tax.py; git commit -qam second
git switch -qc spike; echo idea > idea.py; git add .; git commit -qm idea; git tag only-here; git switch -q main
git update-ref refs/remotes/origin/main HEAD~1
for each in one two; do echo "stashed $each" >> docs/guide.md; git stash push -qm $each; done
echo staged >> src/cart.py; echo new > src/new.py; git add src; echo changed >> src/cart.py; echo also >> src/tax.py
seq -f 'note %g' 9 > notes.md; chmod 600 notes.md; printf 'SQLite\0data' > local.db; echo port=1 > settings.local
echo 1,2 > results/run.csv; echo odd > "$(printf 'caf\351 -x\n".txt')"; ln -s nowhere dangling; echo other > other.txt
mkdir -p node_modules/a; echo built > node_modules/a/index.js
"""


def shell(command, cwd, check=True):
    env = {"PATH": os.environ["PATH"], "HOME": "/nonexistent"} | GIT
    done = subprocess.run(["bash", "-ec", command], cwd=cwd, env=env, capture_output=True, stdin=subprocess.DEVNULL)
    assert not (check and done.returncode), done.stderr
    return os.fsdecode(done.stdout)


def build(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Makefile").write_text(MAKEFILE)
    shell(SETUP, folder)
    return folder


def files_of(folder, with_git=False):
    found = {}
    for inside, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if with_git or each not in (".git", "node_modules")]
        for path in (Path(inside, name) for name in folders + names):
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(folder))] = mode, content
    return found


def state_of(folder):
    """Files, index entries, refs and stashes, each as a set."""
    commands = "git ls-files -s; git for-each-ref --format='%(refname) %(objectname)'; cat .git/HEAD"
    return {*files_of(folder).items(), *shell(f"{commands}; git stash list --format='%gd %H %gs'", folder).splitlines()}


class Agent:
    """Claude Code, as its hook sees it."""

    def __init__(self, home, cwd, session="s", flags=("--local",)):
        self.home, self.cwd, self.session, self.flags = home, cwd, session, flags

    def _hook(self, event, call):
        payload = json.dumps({"hook_event_name": event, "session_id": self.session, "cwd": str(self.cwd)} | call)
        words = hook_words("claude-code", list(self.flags))
        done = subprocess.run(words, input=payload, capture_output=True, text=True, env=self.home.env, check=True)
        return json.loads(done.stdout)

    def before(self, args, tool="Bash"):
        """The verdict."""
        args = {"command": args} if isinstance(args, str) else args
        self.call = {"tool_use_id": os.urandom(6).hex(), "tool_name": tool, "tool_input": args}
        output = self._hook("PreToolUse", self.call).get("hookSpecificOutput", {})
        self.reason = output.get("permissionDecisionReason", "")
        assert "no verdict" not in self.reason
        return output.get("permissionDecision", "allow")

    def after(self):
        """What the user is told."""
        output = self._hook("PostToolUse", self.call | {"tool_response": "done"})
        assert output.get("systemMessage") == output.get("hookSpecificOutput", {}).get("additionalContext"), output
        return output.get("systemMessage", "")

    def run(self, command):
        assert self.before(command) == "allow", self.reason
        shell(command, self.cwd, check=False)
        return self.after()

    @property
    def event(self):
        return next(event for event, _ in reversed(self.home.log()) if event["type"] == "tool_call")

    def undo(self, *words, status=0):
        project, self.home.project = self.home.project, self.cwd
        try:
            done = self.home.stoplog("undo", *words, status=status)
        finally:
            self.home.project = project
        return done.stdout + done.stderr
