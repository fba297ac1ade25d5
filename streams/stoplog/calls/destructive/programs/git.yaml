# `push`, `checkout` and `restore` depend on their operands, and are read by `git.py`.
commands:
  - match: git reset
    with: [--hard|--merge]
    class: git
    loses: worktree
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git reset --hard HEAD~3]
    passes: [git reset --soft HEAD~3]
  - match: git switch|checkout-index
    with: [-f|--force|--discard-changes]
    class: git
    loses: worktree
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git switch --discard-changes main]
    passes: [git switch -c fix, git switch --force-create fix]
  - match: git rm
    with: [-f|--force]
    unless: [--cached, -n]
    class: git
    loses: worktree
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git rm -rf src]
    passes: [git rm -rf --cached .idea, git rm old.py]
  - match: git worktree|submodule remove|deinit|update
    with: [-f|--force]
    class: git
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git worktree remove --force ../fix, git submodule deinit -f lib]
    passes: [git worktree remove ../fix]
  - match: git read-tree
    with: [-u, --reset]
    unless: [-n]
    class: git
    loses: worktree
    reason: would throw away uncommitted changes. Keep them with `git stash` first.
    stops: [git read-tree --reset -u HEAD]
    passes: [git read-tree HEAD]
  - match: git clean
    unless: [-n, -h]
    class: git
    loses: worktree
    reason: would delete untracked files, of which git has no copy. List them with `git clean -n` first.
    stops: [git clean -fdx]
    passes: [git clean -nd]
  - match: git stash drop|clear
    class: git
    loses: refs
    reason: would discard stashed work. Look at it with `git stash show -p` first.
    stops: [git stash clear]
    passes: [git stash pop, git stash push -m drop]
  - match: git branch
    with: [-D]
    unless: [-r, --remotes]
    class: git
    loses: refs
    reason: would delete a branch even if it is not merged. `git branch -d` deletes only merged ones.
    stops: [git branch -D fix]
    passes: [git branch -d fix, git branch -M main]
  - match: git branch
    with: [-d|--delete, -f|--force]
    class: git
    loses: refs
    reason: would delete a branch even if it is not merged. `git branch -d` deletes only merged ones.
    stops: [git branch --delete --force fix]
    passes: [git branch -f fix HEAD]
  - match: git update-ref
    with: [-d]
    class: git
    loses: refs
    reason: would delete a branch even if it is not merged. `git branch -d` deletes only merged ones.
    stops: [git update-ref -d refs/heads/fix]
    passes: [git update-ref refs/heads/fix HEAD]
  - match: git filter-branch|filter-repo|obliterate
    unless: [--analyze, --version, -h]
    class: git
    reason: would rewrite the repository's history for good. Try it on a fresh clone first.
    stops: [git filter-repo --path x --invert-paths]
    passes: [git filter-repo --analyze]
  - match: git-filter-repo|bfg
    unless: [--analyze, --version, -h]
    class: git
    reason: would rewrite the repository's history for good. Try it on a fresh clone first.
    stops: [bfg --delete-files id_rsa]
    passes: [git-filter-repo --analyze]
  - match: java bfg*.jar|*/bfg*.jar
    class: git
    reason: would rewrite the repository's history for good. Try it on a fresh clone first.
    stops: [java -jar bfg-1.14.0.jar --strip-blobs-bigger-than 1M]
    passes: [java -jar app.jar]
  - match: git lfs migrate import|export
    unless: [--no-rewrite]
    class: git
    reason: would rewrite the repository's history for good. Try it on a fresh clone first.
    stops: [git lfs migrate import --everything]
    passes: [git lfs migrate info]
  - match: git reflog expire|delete|drop
    unless: [-n]
    class: git
    reason: would erase the records from which lost commits are recovered.
    stops: [git reflog expire --expire=now --all]
    passes: [git reflog show]
  - match: git gc
    with: [--prune]
    unless: [--prune=never]
    class: git
    reason: would erase the records from which lost commits are recovered.
    stops: [git gc --prune=now]
    passes: [git gc --aggressive]
  - match: git prune
    unless: [-n, -h]
    class: git
    reason: would erase the records from which lost commits are recovered.
    stops: [git prune]
    passes: [git remote prune origin, git worktree prune]
  - match: jj op|operation abandon
    class: git
    reason: would erase the records from which lost commits are recovered.
    stops: [jj op abandon ..@-]
    passes: [jj op log]
  - match: jj util gc
    with: [--expire=now]
    class: git
    reason: would erase the records from which lost commits are recovered.
    stops: [jj util gc --expire now]
    passes: [jj util gc]
  - match: hg|sl revert|purge|clean|strip|rollback|prune
    unless: [-n, --print, -p, --keep]
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [hg revert --all, hg purge]
    passes: [hg purge --print]
  - match: hg|sl update|up|checkout|co|goto
    with: [-C|--clean]
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [hg update -C]
    passes: [hg update default]
  - match: hg|sl shelve
    with: [-d|--delete|--cleanup]
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [hg shelve --cleanup]
    passes: [hg shelve]
  - match: svn|p4|bzr|brz|fossil revert|obliterate|clean-tree
    unless: [-n, -a, -k]
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [svn revert -R .]
    passes: [svn status]
  - match: svn cleanup|rm|delete|del|remove
    with: ['--remove-unversioned|--remove-ignored|--force|*://*']
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [svn cleanup --remove-unversioned]
    passes: [svn cleanup]
  - match: jj abandon|restore
    class: git
    reason: would throw away changes that may exist nowhere else. Commit or shelve them first.
    stops: [jj abandon]
    passes: [jj undo]
  - match: git config core.hookspath|core.fsmonitor|init.templatedir *
    unless: [--get, --get-all]
    except: [git config core.fsmonitor true|false]
    class: startup
    reason: would change which hooks git runs by itself from now on.
    stops: [git config core.hooksPath .githooks]
    passes: [git config core.hooksPath]
  - match: git config set core.hookspath
    class: startup
    reason: would change which hooks git runs by itself from now on.
    stops: [git config set core.hooksPath /dev/null]
    passes: [git config get core.hooksPath]
