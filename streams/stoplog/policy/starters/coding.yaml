# A starter policy for coding agents. Edit it freely, and check it with `stoplog policy check`.
# To watch a rule before it stops anything, give it `mode: shadow`.
version: 2
rules:
  # Denies `rm -rf ~`, switching this guard off, and sending credentials out. Asks before other work or data is lost,
  # infrastructure is destroyed, or something is published. The session's own scratch, builds and caches may go.
  - name: shell
    kind: destructive_actions

  # Denies a call that carries a credential, such as a token in a `curl`, and asks before one is written to a file.
  # `$TOKEN`, placeholders and the fixtures of tests pass.
  - name: secrets
    kind: BlockSecrets
    phases: [tool_call]
    params: {when_written: ask}

  # Replaces a credential in a tool's result with `[SECRET]` before the model reads it.
  - name: secret-results
    kind: BlockResponseSecrets
    phases: [tool_result]
    params: {on_secret: redact}

  # Denies a call that opens one of these, such as `cat ~/.ssh/id_rsa`. A directory covers all that is in it.
  - name: paths
    kind: secret_files
    params:
      patterns:
        - .env
        - .env.*
        - .git-credentials
        - ~/.ssh
        - ~/.gnupg
        - ~/.netrc
        - ~/.aws
        - ~/.config/gcloud
        - ~/.kube/config
        - ~/.docker/config.json
        - ~/.npmrc
        - .pypirc
        - .pgpass
        - ~/.my.cnf
        - ~/.vault-token
        - ~/.azure
        - ~/.config/gh/hosts.yml
        - ~/.cargo/credentials*
        - ~/.gem/credentials
        - ~/.terraform.d/credentials*
        - ~/.claude/.credentials.json
        - ~/.codex/auth.json
        - /etc/shadow
      usable: [.env, .env.*, ~/.npmrc] # these may be sourced, copied and written, but not read
      exceptions: [".env.{example,sample,template,dist,defaults}", ".env.*.{example,sample,template}", .env.d.ts, "~/.ssh/*.pub"]
      pass_unreadable: true # the first rule asks about those

  # Asks when the same call comes a third time among the last ten, or a cycle of calls ends its third round.
  - name: loop
    kind: detect_loop
    params:
      ignore_args: [description, timeout] # an agent rewords these when it retries
      ignore_tools: [TodoWrite, update_plan]
      max_period: 5
      max_different: 5 # a look-up or an edit that comes back among many other calls is no loop

  # Tells the agent to try another way, once a tool has failed this often in a row.
  - name: thrashing
    kind: detect_thrashing
    params:
      consecutive_threshold: 8
      per_tool: true

  # Asks as a session's spend passes each threshold. The cap, which denies, is a backstop far above those.
  - name: budget
    kind: cost_budget
    params:
      ask_thresholds_usd: [25, 50, 100, 200, 300, 400, 500, 750, 1000, 1500, 2000, 3000, 4000]
      max_cost_usd: 5000
      on_unpriced: estimate # a model with no known price counts as a costly one; give it a price under `models`

  # Asks after every ten subagents that one user message starts.
  - name: subagents
    kind: spawn_bounds
    params: {max_dispatches_per_turn: 10, action: ask}

  # The backstop for a session that is stuck in a way that no other rule sees.
  - name: calls
    kind: max_tool_calls_per_session
    params: {limit: 2000}
