# `push`, `checkout` and `restore` depend on their operands, and are read by `git.py`.
commands:
  - match: git reset
    with: [--hard]
    class: git
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git reset --hard HEAD~3]
    passes: [git reset --soft HEAD~3]
