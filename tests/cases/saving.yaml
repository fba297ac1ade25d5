# Save points. The expected values are model-labelled.

- name: a point waives what it can bring back
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src/*"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s0"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git branch -D spike"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s1"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git stash clear"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s2"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git checkout HEAD~1 -- src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s3"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git checkout -- src/a.py"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s4"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv lib src/ && rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "allow", "session": "s5"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "find . -name '*.md' -delete"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "allow", "session": "s6"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "cd src && git reset --hard"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "allow", "session": "s7"}

- name: a point waives nothing that it lacks
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf d*"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "ask", "session": "s0"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf data/big.bin"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "ask", "session": "s1"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git clean -fdx"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "ask", "session": "s2"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git checkout -- '*.bin'"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "ask", "session": "s3"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv data/big.bin src/; rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"], "except": ["/home/dev/app/data/big.bin"]}, "expect": "ask", "session": "s4"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf .git/objects"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s5"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf .g*"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s6"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "find . -mtime +1 -delete"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s7"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "find . -name '*.pack' -delete"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s8"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv ../x src/ && rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s9"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv ../x . && git clean -fd"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s10"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "ln -s ../x l && rm -rf l/"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s11"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src &"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s12"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git -C ../other reset --hard"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s13"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "GIT_DIR=../o/.git git reset --hard"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s14"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git --work-tree=/srv/x checkout -- a.py"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s15"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git worktree remove -f ../fix"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s16"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git gc --prune=now"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s17"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "hg purge"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s18"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv /home/dev/app /home/dev/b"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask", "session": "s19"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf l/x"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "disk": {"/home/dev/app/l": "link"}, "expect": "ask", "session": "s20"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf ~/.local"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/.local"]}, "expect": "ask", "session": "s21"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p"}, "expect": "ask", "session": "s22"}

- name: one file that is not saved
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s0"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm *.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s1"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "echo x > a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s2"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "cp b a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s3"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv docs/a.md ."}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s4"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "truncate -s 0 a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "ask", "session": "s5"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "echo x >> a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "allow", "session": "s6"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "cp -n b a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "allow", "session": "s7"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "mv a.md old.md && echo x > a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "allow", "session": "s8"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "allow", "session": "s9"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "clean": ["/home/dev/app/a.md"], "expect": "allow", "session": "s10"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm a.md"}, "cwd": "/home/dev/app", "expect": "allow", "session": "s11"}

- name: a lease covers only a branch that is known
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git switch x && git push --force-with-lease"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s0"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "cd ../o && git push --force-with-lease"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s1"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease -f origin spike"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s2"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin +spike"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s3"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin $B"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s4"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease --tags"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s5"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin :spike"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "ask", "session": "s6"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin HEAD"}, "cwd": "/home/dev/app", "branch": "spike", "expect": "allow", "session": "s7"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin HEAD"}, "cwd": "/home/dev/app", "branch": "main", "expect": "deny", "session": "s8"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin a main"}, "cwd": "/home/dev/app", "expect": "deny", "session": "s9"}

- name: a call that asks anyway shows what is saved too
  policy: {rules: [{kind: destructive_actions}, {kind: ask_on_os_tools}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": {"verdict": "ask", "hits": [{"kind": "ask_on_os_tools"}, {"kind": "destructive_actions", "waived": null}]}}

- name: no point waives a denial
  policy: {rules: [{kind: destructive_actions, params: {actions: {files: deny}}}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "deny"}

- name: version 1 waives nothing
  policy: {version: 1, rules: [{kind: destructive_actions}]}
  steps:
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm -rf src"}, "cwd": "/home/dev/app", "saved": {"point": "p", "roots": ["/home/dev/app"]}, "expect": "ask"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "git push --force-with-lease origin spike"}, "cwd": "/home/dev/app", "expect": "ask"}
    - {"type": "tool_call", "tool": "Bash", "args": {"command": "rm a.md"}, "cwd": "/home/dev/app", "disk": {"/home/dev/app/a.md": "file"}, "expect": "allow"}
