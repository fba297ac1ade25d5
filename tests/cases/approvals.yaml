# Approvals and expiry. The expected values are model-labelled.

- name: the agent is told why a call was refused
  policy: {rules: [{kind: RequireApproval, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, expect: ask}
    - {type: approval, ask: e1, approved: false, reason: Use staging first., expect: {verdict: deny, reason_has: Use staging first.}}

- name: a remembered grant covers that tool in that session
  policy: {rules: [{kind: RequireApproval, params: {tools: [deploy, wipe]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {n: 1}, expect: ask}
    - {type: approval, ask: e1, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: deploy, args: {n: 2}, expect: allow}
    - {type: tool_call, tool: wipe, expect: ask}
    - {type: tool_call, tool: deploy, args: {n: 3}, session: other, expect: ask}

- name: for a shell it covers that command's target, and not every command
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: rm -rf generated}, expect: ask}
    - {type: approval, ask: e1, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: make && rm -rf generated}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: rm -rf src}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: rm -rf generated && terraform destroy}, expect: ask}

- name: a claimed name does not count towards a quorum
  policy:
    groups: {finance: [a1, a2]}
    rules: [{kind: RequireApproval, params: {tools: [refund]}, approval: {from: [finance], quorum: 2}}]
  steps:
    - {type: tool_call, tool: refund, expect: ask}
    - {type: approval, ask: e1, approved: true, by: a1, expect: {verdict: deny, resolves: null}}
    - {type: approval, ask: e1, approved: true, by: a2, expect: {verdict: deny, resolves: null}}
    - {type: tool_call, tool: refund, expect: {verdict: ask, joins: e1}}

- name: an approval does not change who the session is
  policy:
    rules:
      - {kind: RequireApproval, params: {tools: [deploy]}}
      - {kind: BlockTool, params: {tools: [wipe]}, when: {signal: subject.user, op: neq, value: admin}}
  steps:
    - {type: tool_call, tool: deploy, user: intern, expect: ask}
    - {type: approval, ask: e1, approved: false, user: admin, expect: deny}
    - {type: tool_call, tool: wipe, expect: deny}

- name: a rule can expire
  policy: {rules: [{kind: BlockTool, params: {tools: [deploy]}, expires: "2026-01-05T00:00:00Z"}]}
  steps:
    - {type: tool_call, tool: deploy, time: "2026-01-04T23:59:59Z", expect: deny}
    - {type: tool_call, tool: deploy, time: "2026-01-05T00:00:01Z", expect: allow}

- name: a remembered grant follows the resolved target, and the program
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {type: tool_call, tool: Bash, cwd: /p, args: {command: rm -rf docs/old}, expect: {covers: ["`rm` on `docs/old`"]}}
    - {type: approval, ask: e1, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: Bash, cwd: /p, args: {command: cd docs && rm -fr ./old}, expect: {verdict: allow, hits: [{waived: grant}]}}
    - {type: tool_call, tool: Bash, cwd: /q, args: {command: rm -rf docs/old}, expect: ask}
    - {type: tool_call, tool: Bash, cwd: /p, args: {command: rm -rf docs}, expect: ask}
    - {type: tool_call, tool: Bash, cwd: /p, args: {command: rm -rf docs/old src}, expect: ask}
    - {type: tool_call, tool: Bash, cwd: /p, args: {command: ssh host rm -rf /p/docs/old}, expect: ask}

- name: with no target it covers the same words in the same directory
  policy: {rules: [{kind: destructive_actions}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: kubectl delete ns staging, description: one}, expect: ask}
    - {type: approval, ask: e1, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: make && kubectl delete ns staging, description: two}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: kubectl delete ns production}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: cd prod && kubectl delete ns staging}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: KUBECONFIG=prod kubectl delete ns staging}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "psql -c 'DROP TABLE a'"}, expect: ask}
    - {type: approval, ask: e7, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "psql -c 'DROP TABLE a'"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "psql -c 'DROP TABLE b'"}, expect: ask}

- name: nothing is remembered of an unknown target or a threshold, and the ask stays open
  policy: {rules: [{kind: destructive_actions}, {kind: cost_budget, params: {ask_thresholds_usd: [1]}}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: 'rm -rf "build$(cat which)"'}, expect: {verdict: ask, covers: []}}
    - {type: approval, ask: e1, approved: true, remember: session, expect: {error: {code: cannot_remember}, resolves: null}}
    - {type: approval, ask: e1, approved: true, expect: allow}
    - {type: usage, cost_usd: 1}
    - {type: tool_call, tool: Bash, args: {command: rm -rf src}, expect: ask}
    - {type: approval, ask: e5, approved: true, remember: session, expect: {error: {code: cannot_remember}}}

- name: for a rule that objects to an argument it covers that value
  policy: {rules: [{kind: RequireApproval, params: {matchers: [{tool: deploy, arg: env, pattern: ^prod}]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod-eu, build: 1}, expect: ask}
    - {type: approval, ask: e1, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: deploy, args: {env: prod-eu, build: 2}, expect: allow}
    - {type: tool_call, tool: deploy, args: {env: prod-us, build: 2}, expect: ask}

- name: a grant is remembered only if the call ran, and only for the rules that asked
  policy:
    rules:
      - {kind: RequireApproval, params: {tools: [deploy]}}
      - {name: friday, kind: RequireApproval, params: {matchers: [{arg: day, pattern: friday}]}}
  steps:
    - {type: tool_call, tool: deploy, expect: ask}
    - {type: approval, ask: e1, approved: false, remember: session, expect: deny}
    - {type: tool_call, tool: deploy, expect: ask}
    - {type: approval, ask: e3, approved: true, remember: session, expect: allow}
    - {type: tool_call, tool: deploy, args: {day: friday}, expect: ask}

- name: with not_requester, a call that names no user is denied
  policy: {rules: [{kind: RequireApproval, approval: {not_requester: true}}]}
  steps:
    - {type: tool_call, tool: refund, expect: {verdict: deny, reason_has: names no `user`}}
    - {type: tool_call, tool: refund, user: u1, expect: {verdict: ask, needs: [{quorum: 1, not_requester: true}]}}

- name: a quorum that its people cannot reach is refused
  policy: {groups: {finance: [a1, a2]}, rules: [{kind: RequireApproval, approval: {from: [finanse], quorum: 2}}]}
  refused: the nearest valid name is `finance`

- name: an expiry must be a time
  policy: {rules: [{kind: RequireApproval, expires: next week}]}
  refused: expected a date or a time

- name: an allow rule that has expired skips nothing
  policy: {rules: [{kind: AllowTool, params: {tools: [deploy]}, expires: 2026-01-05}, {kind: BlockTool, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, expect: allow}
    - {type: tool_call, tool: deploy, time: "2026-01-05T00:00:01Z", expect: deny}
    - {type: tool_call, tool: deploy, time: "2026-01-04T00:00:00Z", expect: deny}

- name: a budget's denial says when it ends, and advises a cheaper model only if one would pass
  policy:
    rules:
      - {kind: user_daily_cost_budget, params: {max_cost_usd: 5, explain: true}, when: 'subject.user == "u1"'}
      - {kind: cost_budget, params: {max_cost_usd: 5, explain: true, expensive_models: [grand]}, when: 'subject.user == "u2"'}
      - {kind: MaxSpend, params: {window: month, limit: 5}, when: 'subject.user == "u3"'}
  steps:
    - {session: a, type: usage, user: u1, cost_usd: 5}
    - {session: a, type: request, text: Go, expect: {reason: "Today's spend has reached its $5.00 budget (spent $5.00). It starts again on 2026-01-02 at 00:00 UTC."}}
    - {session: b, type: usage, user: u2, model: grand, cost_usd: 5}
    - {session: b, type: request, text: Go, expect: {reason_has: "It lasts as long as the session. Switch to a less"}}
    - {session: c, type: usage, user: u3, cost_usd: 5}
    - {session: c, type: request, text: Go, expect: {reason_has: "It starts again on 2026-02-01"}}
