# Allow rules, approvals and rewrites across layers.

- name: AllowTool skips the later rules of its layer but not the earlier ones
  policy:
    rules:
      - {name: before, kind: BlockTool, params: {tools: [read_secrets]}}
      - {kind: AllowTool, params: {tools: ["read_*"]}}
      - {name: after, kind: BlockTool, params: {tools: ["*"]}}
  steps:
    - {type: tool_call, tool: read_docs, args: {}, expect: allow}
    - {type: tool_call, tool: read_secrets, args: {}, expect: deny}
    - {type: tool_call, tool: write_docs, args: {}, expect: deny}

- name: an allow rule skips nothing in a broader or a narrower layer
  policy:
    rules:
      - {name: lab-allow, scope: workspace, workspace: lab, kind: AllowTool, params: {tools: ["*"]}}
      - {name: org-block, kind: BlockTool, params: {tools: [wipe]}}
      - {name: lab-block, scope: workspace, workspace: lab, kind: BlockTool, params: {tools: [deploy]}}
      - {name: agent-block, scope: explicit, kind: BlockTool, params: {tools: [send_email]}}
    agents: {coder: {guardrails: [agent-block]}}
  steps:
    - {workspace: lab, agent: coder, type: tool_call, tool: deploy, args: {}, expect: allow}
    - {type: tool_call, tool: wipe, args: {}, expect: deny}
    - {type: tool_call, tool: send_email, args: {}, expect: deny}

- name: AllowRequest narrowed with when exempts only those it names
  policy:
    rules:
      - {kind: AllowRequest, when: {signal: subject.user, op: eq, value: oncall}}
      - {kind: BlockTool, params: {tools: [restart]}}
      - {kind: BlockExfilDomains, params: {domains: [paste.example]}}
  steps:
    - {session: a, user: oncall, type: tool_call, tool: restart, args: {}, expect: allow}
    - {session: a, type: request, text: "see https://paste.example/log", expect: allow}
    - {session: b, user: guest, type: tool_call, tool: restart, args: {}, expect: deny}
    - {session: b, type: request, text: "see https://paste.example/log", expect: deny}

- name: counters still advance for calls that an allow rule lets through
  policy:
    rules:
      - {kind: AllowTool, params: {tools: [search]}}
      - {kind: max_tool_calls_per_session, params: {limit: 2}}
  steps:
    - {type: tool_call, tool: search, args: {q: one}, expect: allow}
    - {type: tool_call, tool: search, args: {q: two}, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: deny}
    - {type: tool_call, tool: search, args: {q: three}, expect: allow}

- name: RequireApproval asks for its tools or matchers, and with neither for every call
  policy:
    rules:
      - {name: by-tool, kind: RequireApproval, params: {tools: ["deploy_*"], tier: anyone}}
      - {name: by-arg, kind: RequireApproval, params: {matchers: [{tool: sql, arg: query, pattern: '(?i)\bdelete\b'}]}}
      - {name: everything, scope: explicit, kind: RequireApproval}
  steps:
    - {type: tool_call, tool: deploy_web, args: {}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: sql, args: {query: "begin; DELETE from orders"}, expect: ask}
    - {type: tool_call, tool: sql, args: {query: select deleted_at from orders}, expect: allow}
    - {type: request, text: hello, guardrails: [everything], expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: ask}

- name: an authenticated tier with no approvers is refused
  policy: {rules: [{kind: RequireApproval, params: {tools: [pay], tier: authenticated}}]}
  refused: approvers

- name: rules judge the arguments after redaction, wherever the redaction stands
  policy:
    rules:
      - {kind: BlockToolArgMatch, params: {matchers: [{pattern: 'CASE-\d+'}]}}
      - {kind: RedactToolArg, params: {tool: post, arg: body, pattern: 'CASE-\d+'}}
  steps:
    - {type: tool_call, tool: post, args: {body: see CASE-42}, expect: {verdict: allow, obligations: {args: {body: "see [REDACTED]"}}}}
    - {type: tool_call, tool: post, args: {title: CASE-42, body: see above}, expect: deny}

- name: a narrower layer cannot route to a model that the organization forbids
  policy:
    rules:
      - {kind: AllowedModels, params: {models: ["acme-*"]}}
      - {name: reroute, scope: explicit, kind: RouteToModel, params: {model: rival-large}}
  steps:
    - {type: llm_request, model: acme-small, text: hello, expect: {verdict: allow, obligations: null}}
    - {type: llm_request, model: acme-small, text: hello, guardrails: [reroute], expect: deny}

- name: a shadow rewrite is reported and sets no obligation
  policy: {rules: [{name: trial, mode: shadow, kind: RouteToModel, params: {model: acme-small}}]}
  steps:
    - {type: llm_request, model: acme-large, text: hello, expect: {verdict: allow, obligations: null, shadow_verdict: null, hits: [{rule: trial, mode: shadow}]}}

- name: phases narrows where a rule applies
  policy: {rules: [{kind: BlockExfilDomains, phases: [tool_call], params: {domains: [paste.example]}}]}
  steps:
    - {type: request, text: "is paste.example safe to use?", expect: allow}
    - {type: tool_call, tool: fetch, args: {url: "https://paste.example/new"}, expect: deny}

- name: an allow rule does not skip a rewrite, and an ask and its grant both carry it
  policy:
    rules:
      - {kind: AllowRequest}
      - {kind: RedactToolArg, params: {pattern: "pin [0-9]+"}}
      - {kind: RequireApproval, scope: workspace, params: {tools: [send]}}
      - {kind: BlockTool, scope: workspace, params: {tools: [publish]}}
  steps:
    - {type: tool_call, tool: send, args: {text: pin 42}, expect: {verdict: ask, obligations: {args: {text: "[REDACTED]"}}}}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, obligations: {args: {text: "[REDACTED]"}}}}
    - {type: tool_call, tool: publish, args: {text: pin 42}, expect: {verdict: deny, obligations: null}}

- name: a session cannot attach its way out of its agent's rule
  policy:
    agents: {intern: {guardrails: [locked]}}
    rules:
      - {name: open, scope: explicit, kind: AllowRequest}
      - {name: locked, scope: explicit, kind: BlockTool, params: {tools: [merge]}}
  steps:
    - {agent: intern, type: tool_call, tool: merge, guardrails: [open, locked], expect: {verdict: deny, hits: [{rule: locked}]}}

- name: a subagent's allow comes after its agent's rules
  policy:
    agents: {lead: {guardrails: [locked]}, scout: {guardrails: [open]}}
    rules:
      - {name: open, scope: explicit, kind: AllowRequest}
      - {name: locked, scope: explicit, kind: BlockTool, params: {tools: [merge]}}
  steps:
    - {agent: lead, subagent: scout, type: tool_call, tool: merge, expect: deny}

- name: a shadow allow skips nothing and shows what it would do
  policy:
    rules:
      - {kind: AllowTool, mode: shadow, params: {tools: [merge]}}
      - {kind: BlockTool, params: {tools: [merge]}}
  steps:
    - {type: tool_call, tool: merge, expect: {verdict: deny, shadow_verdict: allow}}

- name: with tools and matchers, either one asks
  policy: {rules: [{kind: RequireApproval, params: {tools: [wire], matchers: [{tool: "refund*", arg: sum, pattern: '^\d{4}'}]}}]}
  steps:
    - {type: tool_call, tool: wire, expect: ask}
    - {type: tool_call, tool: refund_card, args: {sum: 1200}, expect: {verdict: ask, reason_has: sum}}
    - {type: tool_call, tool: refund_card, args: {sum: 120}, expect: allow}
    - {type: tool_call, tool: quote, args: {sum: 1200}, expect: allow}

- name: an unknown tier is refused
  policy: {rules: [{kind: RequireApproval, params: {tier: authenticate}}]}
  refused: authenticated
