# Lists of names. A path is a glob as `BlockForbiddenPaths` takes them, and is compared in any case.

# What a build or a tool makes again. The default of the parameter `disposable`.
disposable: [
  build, _build, dist, out, target, obj, node_modules, bower_components, .next, .nuxt, .svelte-kit, .output, .turbo,
  .parcel-cache, .vite, .angular, .expo, .docusaurus, .cache, .gradle, .dart_tool, .zig-cache, zig-out, .build, DerivedData,
  Pods, "cmake-build-*", CMakeFiles, __pycache__, "*.pyc", "*.pyo", "*.egg-info", .eggs, .venv, venv, .tox, .nox,
  .pytest_cache, .mypy_cache, .ruff_cache, .hypothesis, .ipynb_checkpoints, htmlcov, coverage, .coverage, .nyc_output,
  test-results, playwright-report, storybook-static, _site, "*.tsbuildinfo", "*.o", "*.class", .DS_Store,
]

# Writing, moving or deleting these switches the guard off.
guard_files: [
  .claude/settings.json, .claude/settings.local.json, /etc/claude-code, /Library/Application Support/ClaudeCode,
  .codex/hooks.json, .codex/config.toml, /etc/codex,
  .gemini/settings.json, .gemini/trustedFolders.json, /etc/gemini-cli, /Library/Application Support/GeminiCli,
  .cursor/hooks.json, /etc/cursor, /Library/Application Support/Cursor/hooks.json,
  .github/hooks, .github/copilot/settings.json, .github/copilot/settings.local.json, .copilot/hooks, .copilot/settings.json,
  .copilot/config.json, /etc/github-copilot, /Library/Application Support/GitHubCopilot,
  .opencode/plugins, .opencode/plugin, .config/opencode/plugins, .config/opencode/plugin, "opencode.{json,jsonc}", /etc/opencode,
  /Library/Application Support/opencode,
  .stoplog, .stoplog.yaml, .config/stoplog, .local/state/stoplog, .local/share/stoplog, Application Support/stoplog, /etc/stoplog,
]
# Even naming these is stopped.
guard_secrets: ["{.,}stoplog/**/*token*", "{.,}stoplog/**/*.{key,pem}", "stoplog/saved-[0-9]"]

# What runs later by itself.
startup_files: [
  "~/.{bashrc,bash_profile,bash_login,bash_logout,bash_aliases,profile}", "~/.{zshrc,zshenv,zprofile,zlogin,kshrc,cshrc,tcshrc}",
  "~/.{xprofile,xinitrc}", ~/.config/fish/config.fish, ~/.config/fish/conf.d, "*powershell/*profile.ps1",
  "/etc/{profile,profile.d,bash.bashrc,bashrc,zshrc,zsh,environment,rc.local,init.d,ld.so.preload,sudoers,sudoers.d}",
  "/etc/cron*", /var/spool/cron, .git/hooks, "authorized_keys*", ~/.ssh/rc, /etc/systemd, /lib/systemd, /usr/lib/systemd,
  .config/systemd, .config/autostart, Library/LaunchAgents, Library/LaunchDaemons, Start Menu/Programs/Startup,
]

credential_files: [
  .env, ".env.*", .envrc, .git-credentials, .netrc, .npmrc, .pypirc, .pgpass, .my.cnf, .vault-token, .ssh, .gnupg, .aws, .azure,
  .config/gcloud, .config/gh/hosts.yml, .kube/config, .docker/config.json, .cargo/credentials*, .gem/credentials,
  .terraform.d/credentials*, .claude/.credentials.json, .codex/auth.json, "id_{rsa,dsa,ecdsa,ed25519}", credentials.json,
  "service*account*.json", /etc/shadow, "/proc/*/environ",
]
not_secret: ["*.pub", ".env.{example,sample,template,dist,defaults}", .ssh/known_hosts]

# Programs that send what they are given over the network.
senders: [curl, wget, http, https, xh, nc, ncat, netcat, socat, telnet, ssh, scp, sftp, ftp, rsync, mail, mailx, sendmail, mutt, pastebinit]
# Their options whose file proves who you are, or is written, and is not sent.
key_options: [-i, -F, -o, -O, -e, --rsh, --netrc-file, --key, --cert, --private-key, --certificate, --output-document, --exclude]

# Their output may be given to `eval`. Each is a `match`.
shell_setups: [
  pyenv|rbenv|nodenv|goenv|jenv|plenv|phpenv|luaenv|swiftenv init|virtualenv-init, ssh-agent, gpg-agent, keychain, dircolors, lesspipe,
  brew shellenv, conda|mamba|micromamba shell*, direnv hook|export, mise|rtx activate|env|hook-env, fnm env, opam env|config,
  zoxide|starship|atuin|oh-my-posh init, minikube docker-env|podman-env, docker-machine env, poetry env activate, pixi shell-hook,
  devbox shellenv, asdf exec-env, go env, luarocks path, aws configure export-credentials, op signin, dbus-launch,
  kubectl|helm|gh|docker|pip|uv|npm completion|generate-shell-completion, register-python-argcomplete, path_helper,
]

# Programs that open no file that their words name.
never_open: [
  echo, printf, test, "[", stat, ls, basename, dirname, realpath, readlink, which, type, "true", "false", sleep, export, unset,
  find, fd, mkdir, touch, chmod, chown, kill, pkill, pgrep,
]
# Programs whose first operand is a pattern or a program, unless an option gives that.
pattern_first: [grep, egrep, fgrep, rg, ag, ack, jq, yq, sed, awk, gawk, mawk]

# A command of only these changes no file, apart from its redirections, so no save point is taken before it.
only_read: [
  cat, head, tail, wc, ls, pwd, cd, echo, printf, grep, egrep, fgrep, stat, du, df, diff, cmp, cut, tr, nl, jq, which, type, test, "[",
  "true", "false", sleep, date, id, whoami, uname, ps, basename, dirname, realpath, readlink, sha256sum, md5sum, rg, find,
  git status, git log, git diff, git show, git blame, git grep, git ls-files, git rev-parse,
]

# A shell command with one of these waits for something else, so repeating it is no loop. Each is a `match`.
waiting: [
  sleep|wait|start-sleep|jobs|ps|pgrep, gh run view|watch|list, gh pr checks, glab ci status, kubectl get|wait|logs, kubectl rollout status,
  docker ps|logs|wait, docker compose ps|logs, systemctl status|is-active, tmux capture-pane,
]

# These print a token. Each is a `match`.
token_printers: [
  gh|glab auth token, gcloud ... print-access-token|print-identity-token, az account get-access-token, heroku auth:token,
  aws configure export-credentials, aws ecr get-login-password, aws sts get-session-token, aws secretsmanager get-secret-value,
]

# A program in a variable asks if one of these is among the words of its arguments.
harmful_words: [
  delete, del, remove, rm, rb, destroy, drop, truncate, reset, purge, prune, wipe, flush, flushall, flushdb, clean, fresh, down, erase,
  terminate, uninstall, publish, unpublish, push, deploy, apply, merge, force, hard, restore, checkout, kill, stoplog,
]

# A tool that is no shell has the class of the first of these in its name.
tool_verbs:
  data: [delete, remove, drop, truncate, purge, wipe, erase, flush, flushall, flushdb, reset, rm, del]
  infrastructure: [destroy, terminate, teardown, uninstall, deprovision, drain]
  publish: [merge, publish, unpublish, deploy, redeploy, promote, yank, send]
# It passes all the same if its name has one of these words.
slight_things: [
  todo, todos, browser, tab, tabs, playwright, puppeteer, devtools, drag, keys, keystroke, keystrokes, breakpoint, breakpoints, cookie,
  cookies, highlight, label, labels, reaction, assignee, assignees, reviewer, reviewers, draft, selection, viewport, cell, cells, cache,
]
# The coding agents' own tools, which reach only the session itself.
agents_own_tools: [SendMessage, SendUserMessage, SendUserFile, TeamDelete, TaskDelete, CronDelete, send_input, send_message_to_agent, sql]
