# What a policy does when it says nothing more. `tests/policy/test_versions.py` has what version 1 did instead.

- name: a call that would earn the waiver of unpriced usage does not get past the cap
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 1}
    - {type: tool_call, tool: a, expect: ask}
    - {type: usage, cost_usd: 9}
    - {type: approval, ask: e2, approved: true, expect: deny}
    - {type: request, text: Go on., expect: deny}

- name: an estimate counts towards thresholds and the cap, and says that it is one
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 100, ask_thresholds_usd: [15], on_unpriced: estimate}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 900000, call: c}
    - {type: tool_call, tool: a, expect: allow}
    - {type: usage, input_tokens: 1000000, call: c}
    - {type: tool_call, tool: b, expect: {verdict: ask, reason_has: "spent $15.00, of which $15.00 is an estimate"}}
    - {type: usage, unpriced: true}
    - {type: usage, output_tokens: 1000000}
    - {type: usage, cost_usd: 9}
    - {type: tool_call, tool: c, expect: {verdict: deny, reason_has: "spent $100.00, of which $91.00 is an estimate"}}

- name: an estimate spans a user's sessions, and is kept for each subagent
  policy:
    rules:
      - {kind: user_daily_cost_budget, params: {max_cost_usd: 30, on_unpriced: estimate}}
      - {kind: subagent_cost_budget, params: {max_cost_usd: 10, on_unpriced: estimate}}
  steps:
    - {type: usage, user: u, subagent: scout, model: unlisted-quokka, input_tokens: 1000000}
    - {type: tool_call, subagent: scout, tool: a, expect: deny}
    - {type: tool_call, subagent: writer, tool: a, expect: allow}
    - {session: t, type: usage, user: u, model: unlisted-quokka, input_tokens: 1000000}
    - {session: v, type: tool_call, user: u, tool: a, expect: deny}

- name: a local model costs nothing
  policy: {include: [coding], models: {"own-*": {local: true}}}
  steps:
    - {type: usage, model: own-8b, output_tokens: 90000000}
    - {type: usage, model: ollama/quokka, output_tokens: 90000000}
    - {type: tool_call, tool: a, expect: allow}
    - {type: usage, model: "ollama/quokka:cloud", output_tokens: 90000000}
    - {type: tool_call, tool: b, expect: deny}

- name: racing sessions share a limit, and a request that cannot be priced passes
  policy:
    models: {acme: {price: {input: 10, output: 50}}}
    rules: [{kind: MaxSpend, params: {window: day, limit: 1}}]
  steps:
    - {session: a, type: llm_request, model: acme, text: Plan., max_tokens: 12000, expect: allow}
    - {session: b, type: llm_request, model: acme, text: Plan., max_tokens: 12000, expect: deny}
    - {session: b, type: llm_request, text: Plan., expect: allow}
    - {session: c, type: llm_request, model: unlisted-quokka, text: Plan., max_tokens: 12000, expect: allow}
    - {session: a, type: usage, cost_usd: 0.1}
    - {session: b, type: llm_request, text: Plan., max_tokens: 12000, expect: allow}

- name: a rule that fails on a result withholds it, unless it says otherwise
  policy:
    rules:
      - {name: a, kind: Conditional, phases: [tool_result], params: &high {when: {signal: request.labels.n, op: gt, value: 1}, then: {action: deny}}}
      - {name: b, kind: Conditional, phases: [response], on_error: allow, params: *high}
  steps:
    - {type: tool_result, tool: a, result: ok, labels: {n: many}, expect: {verdict: deny, error: {code: rule_failed}}}
    - {type: response, text: Done., labels: {n: many}, expect: {verdict: allow, error: {code: rule_failed}}}

- name: a policy's own shell tool is seen by every kind that reads commands
  policy:
    tools: {run: {capabilities: {shell.exec: {command: cmd}}}}
    rules:
      - {kind: blast_radius}
      - {kind: worktree_guard}
      - {kind: block_working_dir_changes}
      - {kind: github_policy}
      - {kind: BlockForbiddenPaths, params: {patterns: [.env]}}
      - {kind: read_only_os}
  steps:
    - type: tool_call
      tool: run
      args: {cmd: "cat .env; cd /; rm -rf src; git push https://github.com/a/b main"}
      expect: {hits: [{verdict: deny}, {verdict: deny}, {verdict: deny}, {verdict: deny}, {verdict: deny}, {verdict: deny}]}

- name: every agent's tools that write or start a subagent are known
  policy: {rules: [{kind: read_only_os}, {kind: spawn_bounds, params: {max_dispatches_per_turn: 1}}]}
  steps:
    - {type: tool_call, tool: write_file, args: {file_path: a}, expect: deny}
    - {type: tool_call, tool: read_file, args: {file_path: a}, expect: allow}
    - {type: tool_call, tool: spawn_agent, expect: allow}
    - {type: tool_call, tool: invoke_agent, expect: deny}

- name: throwing away uncommitted work is risky
  policy: {rules: [{kind: blast_radius}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: git clean -fd}, expect: ask}

- name: an option's value is no destination, and help excuses only the program
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "rsync -a --delete empty/ ~/ --bwlimit 9 -T /tmp/x"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "install x ~/.zshrc -o me -g staff"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "cat --help > /dev/sda"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "rm -rf ~ --help"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "mkfs.ext4 --help; rm --help"}, expect: allow}

- name: a default can be taken out of what is disposable
  policy: {include: [coding], rules: [{name: shell, params: {disposable: {add: [out2], remove: [dist]}}}]}
  steps:
    - {session: a, type: tool_call, tool: Bash, args: {command: rm -rf out2 node_modules}, expect: allow}
    - {session: b, type: tool_call, tool: Bash, args: {command: rm -rf dist}, expect: ask}
