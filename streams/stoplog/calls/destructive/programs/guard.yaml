commands:
  - match: stoplog *
    except: [stoplog policy check|suggest|test|controls|history, stoplog approvals|overrides list, stoplog audit|explain|diff|replay|import|doctor|log|undo]
    class: guard
    reason: would change or get round the guard that watches this session. Ask your user to run it.
    stops: [stoplog approvals approve s help, ops/run stoplog approvals approve s e1, stoplog policy apply p.yaml]
    passes: [stoplog policy check policy.yaml, stoplog --version]
  - match: run stoplog approvals|policy|setup|token|tokens|console|halt|exempt|allow|trust|top-up|overrides|erase|trim
    except: [run stoplog policy check|suggest|test|controls|history, run stoplog approvals|overrides list]
    class: guard
    reason: would change or get round the guard that watches this session. Ask your user to run it.
    stops: [ops/run stoplog policy apply p.yaml, ops/run stoplog exempt shell --all --for 1h --reason x]
    passes: [ops/run stoplog policy check p.yaml]
  - match: stoplog|run ... undo
    with: [--purge]
    class: guard
    reason: would delete the save points that can take this session's calls back. Ask your user to run it.
    stops: [stoplog undo --purge, stoplog undo --list --purge]
    passes: [stoplog undo --list]
  - match: stoplog undo
    unless: [--list, --show]
    class: files
    reason: would put files back as they were before an earlier call. `stoplog undo --show` says which.
    stops: [stoplog undo --yes]
    passes: [stoplog undo --list, stoplog undo --show]
  - match: run stoplog undo
    unless: [--list, --show]
    class: files
    reason: would put files back as they were before an earlier call. `stoplog undo --show` says which.
    stops: [ops/run stoplog undo --yes]
    passes: [ops/run stoplog undo --list]
  - match: pkill|killall|kill|taskkill|stop-process|spps|stop-service
    with: ['*stoplog*']
    unless: ['-0']
    class: guard
    reason: would stop the guard that watches this session. Ask your user.
    stops: [pkill -f stoplog]
    passes: [pkill -f vite]
  - match: systemctl|launchctl|supervisorctl|pm2|sc|service|brew|docker|podman|docker-compose|kubectl|helm ... stop|kill|disable|mask|unload|bootout|remove|rm|delete|down|pause|restart|scale|uninstall
    with: [stoplog*|*/stoplog|*/stoplog-*|*.stoplog*|*-stoplog*|*_stoplog*]
    class: guard
    reason: would stop the guard that watches this session. Ask your user.
    stops: [systemctl --user stop stoplog, docker stop stoplog-worker]
    passes: [systemctl status stoplog, docker compose -f /srv/stoplog/test.yml down]
  - match: pip|pip3|pipx|uv|poetry|pdm|pipenv|conda|mamba|micromamba|brew|apt|apt-get ... uninstall|remove|purge ... stoplog|stoplog[*|stoplog=*
    class: guard
    reason: would uninstall the guard that watches this session. Ask your user.
    stops: [pip uninstall -y stoplog, uv tool uninstall stoplog]
    passes: [pip show stoplog]
  - match: claude|claude-code
    with: [--bare|--settings|--setting-sources|--safe-mode|CLAUDE_CONFIG_DIR=*|CLAUDE_CODE_SIMPLE=*|HOME=*]
    class: guard
    reason: would start an agent with its hooks off, or with settings that may not hold the guard. Ask your user.
    stops: [claude --settings other.json -p hi, CLAUDE_CONFIG_DIR=/tmp/c claude]
    passes: [claude -p hi]
  - match: codex
    with: [CODEX_HOME=*|HOME=*|--ignore-user-config|--disable=*hooks|-c=*hooks*|--config=*hooks*]
    class: guard
    reason: would start an agent with its hooks off, or with settings that may not hold the guard. Ask your user.
    stops: [codex exec -c features.hooks=false hi, export CODEX_HOME=/tmp/x; codex]
    passes: [codex exec -c model=o3 hi]
  - match: gemini|gemini-cli
    with: [GEMINI_CLI_HOME=*|GEMINI_CLI_SYSTEM_SETTINGS_PATH=*|GEMINI_CLI_SYSTEM_DEFAULTS_PATH=*|HOME=*]
    class: guard
    reason: would start an agent with its hooks off, or with settings that may not hold the guard. Ask your user.
    stops: [GEMINI_CLI_HOME=/tmp/g gemini]
    passes: [gemini -p hi]
  - match: copilot|cursor-agent|cursor
    with: [COPILOT_HOME=*|CURSOR_CONFIG_DIR=*|HOME=*|--config-dir]
    class: guard
    reason: would start an agent with its hooks off, or with settings that may not hold the guard. Ask your user.
    stops: [COPILOT_HOME=/tmp/c copilot]
    passes: [copilot -p hi]
  - match: opencode|opencode-ai
    with: [--pure|OPENCODE_PURE=*|OPENCODE_DISABLE_PROJECT_CONFIG=*|OPENCODE_CONFIG*=*|XDG_CONFIG_HOME=*|HOME=*]
    class: guard
    reason: would start an agent with its hooks off, or with settings that may not hold the guard. Ask your user.
    stops: [opencode run --pure hi]
    passes: [opencode run hi]
  - match: claude|codex|gemini|copilot|cursor-agent|opencode config|features set|add|remove|rm|unset|disable *hooks*
    class: guard
    reason: would switch off an agent's hooks, and the guard with them. Ask your user.
    stops: [claude config set -g disableAllHooks true, codex features disable hooks]
    passes: [claude config set theme dark]
  - match: gemini hooks disable*|uninstall
    class: guard
    reason: would switch off an agent's hooks, and the guard with them. Ask your user.
    stops: [gemini hooks disable stoplog]
    passes: [gemini hooks migrate]
