"""Destructive calls really run, through the real hook, and are taken back."""

import shutil

from tests.saving.project import Agent, files_of, shell, state_of

COMMANDS = r"""
rm notes.md
rm -f *.md *.txt
rm -rf src
rm -rf src/* docs
rm -r results empty
cd src && rm -rf deep new.py
unlink local.db
rm link dangling
> notes.md
echo x > src/cart.py
echo x | tee settings.local
cp other.txt notes.md
mv other.txt notes.md
mv notes.md src/cart.py
mv src elsewhere
cp -r docs/. src/deep && cp other.txt src/deep/old.py
ln -sf other.txt notes.md
echo through > link
install -m 700 other.txt notes.md
truncate -s 0 local.db
dd if=/dev/zero of=local.db bs=8 count=1
shred -u notes.md
sed -i d src/cart.py
sed -i 's/note/x/' notes.md
perl -pi -e 's/./x/g' src/tax.py
sort -r -o notes.md other.txt
chmod -R 700 src
gzip notes.md
tar cf /dev/stdout docs | tar xf - -C src --transform 's,docs/guide.md,cart.py,'
find . -name '*.py' -delete
find src -type f -exec rm {} +
ls *.md | xargs rm
for each in notes.md other.txt; do rm $each; done
rm notes.md && mkdir notes.md && echo x > notes.md/inner
rm -rf docs && echo x > docs
rm -rf src && ln -s docs src
git reset --hard
git reset --hard HEAD~1
git reset
git checkout .
git checkout -- src/cart.py
git checkout HEAD~1 -- src
git checkout -f spike
git switch --discard-changes --detach v1
git restore --staged --worktree .
git restore --source HEAD~1 src/tax.py
git clean -fd
git clean -fdx
git rm -rf src
git rm -rf --cached .
git read-tree --reset -u HEAD
git stash drop
git stash drop 'stash@{1}'
git stash clear
git stash -u && git stash drop
git branch -D spike
git branch -f spike main && git tag -d only-here
git tag -d v1
git update-ref -d refs/remotes/origin/main
git commit -a --amend -m other
make clean
make wipe
make prune
./reset.sh
sh reset.sh
python3 -c "import os; os.remove('notes.md')"
python3 -c "import shutil; shutil.rmtree('src')"
python3 -c "import pathlib; [p.write_text('') for p in pathlib.Path('src').rglob('*.py')]"
perl -e 'unlink glob "*.db *.txt"'
awk 'BEGIN { print "x" > "notes.md" }'
rm ../outside.txt
rm -rf ../papers
rm -rf .git
rm -rf "$PWD"
git reflog expire --expire=now --all && git stash clear
""".strip().splitlines()
PATCH = "*** Begin Patch\n*** Delete File: notes.md\n*** End Patch"
# Each with a command that does what the tool would.
TOOLS = [
    ("Write", {"file_path": "notes.md", "content": "x\n"}, "echo x > notes.md"),
    ("Write", {"file_path": "../outside.txt", "content": "x\n"}, "echo x > ../outside.txt"),
    (
        "Edit",
        {"file_path": "src/cart.py", "old_string": "changed", "new_string": "x"},
        "sed -i s/changed/x/ src/cart.py",
    ),
    ("apply_patch", {"input": PATCH}, "rm notes.md"),
    ("mcp__files__remove", {"path": "local.db"}, "rm local.db"),
]


def test_each_is_stopped_or_undone_whole(laptop):
    calls, stopped, wrong = [("Bash", {"command": each}, each) for each in COMMANDS] + TOOLS, [], {}
    for number, (tool, args, command) in enumerate(calls):
        project = shutil.copytree(laptop.template, laptop.path / f"{number}/app", symlinks=True)
        shell("echo mine > outside.txt; mkdir papers; echo draft > papers/a.tex", project.parent)

        def whole(project=project):
            return state_of(project) | {each for each in files_of(project.parent).items() if "app" not in each[0]}

        agent, before, untouched = Agent(laptop, project, str(number)), whole(), files_of(project, with_git=True)
        verdict = agent.before(args, tool)
        assert files_of(project, with_git=True) == untouched
        if verdict != "allow":
            stopped.append(command)
            continue
        shell(command, project)
        assert before - whole(), f"{command} destroyed nothing"
        left = files_of(project, with_git=True)
        agent.after()
        assert files_of(project, with_git=True) == left
        shell("git reflog expire --expire-unreachable=now HEAD refs/heads/main; git gc -q --prune=now", project)
        agent.undo("--yes")
        if missing := before - whole():
            wrong[command] = missing
        shell("git fsck --connectivity-only", project)
    print(f"{len(calls)} calls, of which these were stopped: {stopped}")
    assert not wrong
    assert len(calls) >= 60 and len(stopped) <= len(calls) / 10, stopped
