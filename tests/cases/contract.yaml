# How an event is decided. Rewrites are in layers.yaml, and rules that fail in conditional.yaml.

# Clock

- name: the decision clock never runs backwards, and each session has its own
  policy: {rules: [{kind: block_tools, params: {tools: [wipe]}}]}
  steps:
    - {type: request, text: hello, time: "2026-03-01T10:00:00Z", expect: {v: 1, event: e1, session: s, seq: 1, time: "2026-03-01T10:00:00Z", verdict: allow, hits: null, obligations: null, error: null}}
    - {type: tool_call, tool: search, args: {}, time: "2026-03-01T09:00:00Z", expect: {verdict: allow, seq: 2, time: "2026-03-01T10:00:00Z"}}
    - {type: tool_call, tool: search, args: {}, time: "2026-03-01T11:30:00+02:00", expect: {verdict: allow, seq: 3, time: "2026-03-01T10:00:00Z"}}
    - {type: tool_call, tool: search, args: {}, session: other, time: "2026-03-01T08:00:00Z", expect: {verdict: allow, session: other, seq: 1, time: "2026-03-01T08:00:00Z"}}
    - {type: tool_call, tool: wipe, args: {}, time: "2026-03-01T10:00:05Z", expect: {verdict: deny, seq: 4, time: "2026-03-01T10:00:05Z"}}

- name: a session that was idle for longer than session_ttl starts afresh
  policy: {session_ttl: 1h, rules: [{kind: max_tool_calls_per_session, params: {limit: 1}}]}
  steps:
    - {type: tool_call, tool: search, args: {}, time: "2026-03-01T10:00:00Z", expect: allow}
    - {type: tool_call, tool: search, args: {}, time: "2026-03-01T10:30:00Z", expect: {verdict: deny, seq: 2}}
    - {type: tool_call, tool: search, args: {}, time: "2026-03-01T12:00:00Z", expect: {verdict: allow, seq: 1}}

# Resends

- name: a resent event gets its first decision and changes nothing, whatever its time
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 2}}]}
  steps:
    - {id: a, type: tool_call, tool: search, args: {q: one}, expect: {verdict: allow, seq: 1}}
    - {id: a, type: tool_call, tool: search, args: {q: one}, expect: {verdict: allow, seq: 1}}
    - {id: b, type: tool_call, tool: search, args: {q: two}, expect: {verdict: allow, seq: 2}}
    - {id: c, type: tool_call, tool: search, args: {q: three}, expect: {verdict: deny, seq: 3}}
    - {id: a, type: tool_call, tool: search, args: {q: one}, expect: {verdict: allow, seq: 1, time: "2026-01-01T00:00:01Z"}}

- name: an id reused for other content is denied, but another session may use it
  policy: {rules: [{kind: block_tools, params: {tools: [wipe]}}]}
  steps:
    - {id: a, type: tool_call, tool: search, args: {q: one}, expect: allow}
    - {id: a, type: tool_call, tool: search, args: {q: two}, expect: {verdict: deny, error: {code: id_reused}}}
    - {id: b, type: tool_call, tool: search, args: {q: two}, expect: {verdict: allow, seq: 2}}
    - {id: a, session: other, type: tool_call, tool: search, args: {q: two}, expect: {verdict: allow, error: null}}

# Layers and scopes

- name: the strictest hit wins, and hits are in layer order and then file order
  policy:
    rules:
      - {name: by-session, scope: explicit, kind: block_tools, params: {tools: [deploy], reason: The session says no.}}
      - {name: by-agent, scope: explicit, kind: block_tools, params: {tools: [deploy], reason: The agent says no.}}
      - {name: by-workspace, scope: workspace, workspace: lab, kind: block_tools, params: {tools: [deploy], reason: The workspace says no.}}
      - {name: by-org, kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {name: by-org-too, kind: require_approval_for_tools, params: {tools: ["dep*"]}}
    agents: {coder: {guardrails: [by-agent]}}
  steps:
    - {type: tool_call, tool: deploy, args: {}, workspace: lab, agent: coder, guardrails: [by-session], expect: {verdict: deny, reason: The workspace says no., hits: [{rule: by-org, kind: require_approval_for_tools, mode: enforce, verdict: ask}, {rule: by-org-too, verdict: ask}, {rule: by-workspace, verdict: deny}, {rule: by-agent, verdict: deny}, {rule: by-session, verdict: deny}]}}
    - {type: tool_call, tool: deploy, args: {}, session: other, expect: {verdict: ask, hits: [{rule: by-org}, {rule: by-org-too}]}}

- name: a workspace rule covers its own workspace, which the session remembers
  policy:
    rules:
      - {name: lab-only, scope: workspace, workspace: lab, kind: block_tools, params: {tools: [deploy]}}
      - {name: each-workspace, scope: workspace, kind: block_tools, params: {tools: [wipe]}}
  steps:
    - {session: a, workspace: lab, type: request, text: hello, expect: allow}
    - {session: a, type: tool_call, tool: deploy, args: {}, expect: deny}
    - {session: a, type: tool_call, tool: wipe, args: {}, expect: deny}
    - {session: b, workspace: shop, type: tool_call, tool: deploy, args: {}, expect: allow}
    - {session: b, type: tool_call, tool: wipe, args: {}, expect: deny}

- name: an explicit rule applies only once it is attached, and then stays
  policy: {rules: [{name: no-mail, scope: explicit, kind: block_tools, params: {tools: [send_email]}}]}
  steps:
    - {type: tool_call, tool: send_email, args: {}, expect: allow}
    - {type: request, text: hello, guardrails: [no-mail], expect: allow}
    - {type: tool_call, tool: send_email, args: {}, expect: deny}
    - {type: tool_call, tool: send_email, args: {}, guardrails: [], expect: deny}
    - {session: b, type: tool_call, tool: send_email, args: {}, expect: allow}
    - {session: c, type: tool_call, tool: search, args: {}, guardrails: [no-such-rule], expect: deny}

- name: a subagent gets its coordinator's rules and its own
  policy:
    rules:
      - {name: no-deploy, scope: explicit, kind: block_tools, params: {tools: [deploy]}}
      - {name: no-mail, scope: explicit, kind: block_tools, params: {tools: [send_email]}}
    agents: {lead: {guardrails: [no-deploy]}, scout: {guardrails: [no-mail]}}
  steps:
    - {agent: lead, subagent: scout, type: tool_call, tool: deploy, args: {}, expect: deny}
    - {subagent: scout, type: tool_call, tool: send_email, args: {}, expect: deny}
    - {type: tool_call, tool: send_email, args: {}, expect: allow}
    - {type: tool_call, tool: deploy, args: {}, expect: deny}

- name: the smallest cap wins, whichever layer sets it
  policy:
    rules:
      - {name: org-cap, kind: max_tool_calls_per_session, params: {limit: 2}}
      - {name: tight, scope: explicit, kind: max_tool_calls_per_session, params: {limit: 1}}
      - {name: loose, scope: explicit, kind: max_tool_calls_per_session, params: {limit: 50}}
    agents: {intern: {guardrails: [tight]}, senior: {guardrails: [loose]}}
  steps:
    - {session: a, agent: intern, type: tool_call, tool: search, args: {}, expect: allow}
    - {session: a, type: tool_call, tool: search, args: {}, expect: deny}
    - {session: b, agent: senior, type: tool_call, tool: search, args: {}, expect: allow}
    - {session: b, type: tool_call, tool: search, args: {}, expect: allow}
    - {session: b, type: tool_call, tool: search, args: {}, expect: deny}

- name: the long form works, a name defaults to the kind, and a disabled rule does nothing
  policy:
    rules:
      - {name: long, description: No wiping., metadata: {owner: platform}, rule: {kind: builtin, builtin: block_tools, params: {tools: [wipe]}}}
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {name: retired, enabled: false, kind: block_tools, params: {tools: ["*"]}}
  steps:
    - {type: tool_call, tool: wipe, args: {}, expect: {verdict: deny, hits: [{rule: long}]}}
    - {type: tool_call, tool: deploy, args: {}, expect: {verdict: ask, hits: [{rule: require_approval_for_tools}]}}
    - {type: tool_call, tool: search, args: {}, expect: {verdict: allow, hits: null}}

# Shadow mode and state

- name: a shadow rule is reported and changes no verdict
  policy:
    rules:
      - {name: trial, mode: shadow, kind: block_tools, params: {tools: [send_email, deploy, wipe]}}
      - {name: gate, kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {name: wall, kind: block_tools, params: {tools: [wipe], reason: Wiping is off.}}
  steps:
    - {type: tool_call, tool: send_email, args: {}, expect: {verdict: allow, shadow_verdict: deny, hits: [{rule: trial, mode: shadow, verdict: deny}]}}
    - {type: tool_call, tool: deploy, args: {}, expect: {verdict: ask, shadow_verdict: deny}}
    - {type: tool_call, tool: wipe, args: {}, expect: {verdict: deny, shadow_verdict: null, hits: [{rule: trial, mode: shadow}, {rule: wall, mode: enforce}]}}
    - {type: tool_call, tool: search, args: {}, expect: {verdict: allow, shadow_verdict: null, hits: null}}

- name: a call that only a shadow rule objects to still counts, and is not held
  policy:
    rules:
      - {mode: shadow, kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {kind: max_tool_calls_per_session, params: {limit: 1}}
  steps:
    - {type: tool_call, tool: deploy, args: {}, expect: {verdict: allow, shadow_verdict: ask}}
    - {type: tool_call, tool: search, args: {}, expect: deny}
    - {type: approval, ask: e1, approved: true, expect: deny}

- name: denied, held and refused calls are not counted, and a granted one is
  policy:
    rules:
      - {kind: max_tool_calls_per_session, params: {limit: 2}}
      - {kind: block_tools, params: {tools: [wipe]}}
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
  steps:
    - {type: tool_call, tool: wipe, args: {}, expect: deny}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}
    - {type: approval, ask: e2, approved: false, expect: {verdict: deny, resolves: e2}}
    - {type: tool_call, tool: deploy, args: {env: test}, expect: ask}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: approval, ask: e4, approved: true, by: ann, expect: {verdict: allow, resolves: e4}}
    - {type: tool_call, tool: search, args: {}, expect: deny}

- name: a rule attached later sees the spend and the calls that came before
  policy:
    rules:
      - {name: budget, scope: explicit, kind: cost_budget, params: {max_cost_usd: 1}}
      - {name: no-leak, scope: explicit, kind: BlockToolSequence, params: {tools: [read_secrets, send_email]}}
  steps:
    - {type: tool_call, tool: read_secrets, args: {}, expect: allow}
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: tool_call, tool: send_email, args: {}, guardrails: [no-leak], expect: deny}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: search, args: {}, guardrails: [budget], expect: deny}

# Approvals

- name: a budget threshold waits for the next tool call
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: [1]}}]}
  steps:
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: request, text: carry on, expect: allow}
    - {type: tool_call, tool: search, args: {q: one}, expect: ask}
    - {type: approval, ask: e3, approved: true, expect: {verdict: allow, resolves: e3}}
    - {type: tool_call, tool: search, args: {q: two}, expect: allow}

- name: the third identical call asks, and a grant clears the history
  policy: {rules: [{kind: detect_loop}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e3, approved: true, expect: {verdict: allow, resolves: e3}}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}

- name: an unknown or already answered ask cannot be granted
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
  steps:
    - {type: approval, ask: nothing, approved: true, expect: deny}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}
    - {type: approval, ask: e2, approved: false, expect: {verdict: deny, resolves: e2}}
    - {type: approval, ask: e2, approved: true, expect: deny}
    - {type: tool_call, tool: deploy, args: {env: test}, expect: ask}
    - {type: approval, ask: e5, approved: true, expect: {verdict: allow, resolves: e5}}
    - {type: approval, ask: e5, approved: true, expect: deny}

- name: an ask can be granted up to approval_ttl and no later
  policy: {approval_ttl: 1h, rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod}, time: "2026-03-01T10:00:00Z", expect: ask}
    - {type: tool_call, tool: deploy, args: {env: test}, time: "2026-03-01T10:00:00Z", expect: ask}
    - {type: approval, ask: e1, approved: true, time: "2026-03-01T11:00:00Z", expect: {verdict: allow, resolves: e1}}
    - {type: approval, ask: e2, approved: true, time: "2026-03-01T11:00:01Z", expect: deny}

- name: a cap reached while a call was held still denies it
  policy:
    rules:
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {kind: cost_budget, params: {max_cost_usd: 5}}
  steps:
    - {type: tool_call, tool: deploy, args: {}, expect: ask}
    - {type: usage, cost_usd: 5, expect: allow}
    - {type: approval, ask: e1, approved: true, expect: {verdict: deny, resolves: e1, reason_has: "$5.00 budget"}}

- name: a grant does not cover an ask that nobody was shown
  policy:
    rules:
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {kind: cost_budget, params: {ask_thresholds_usd: [1]}}
  steps:
    - {type: tool_call, tool: deploy, args: {}, expect: ask}
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: approval, ask: e1, approved: true, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}

- name: a repeat joins the open ask, and one grant releases one call
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: {verdict: ask, joins: null}}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: {verdict: ask, joins: e1}}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1, releases: e2}}
    - {type: approval, ask: e2, approved: true, expect: deny}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: {verdict: ask, joins: null}}

# Invalid events

- name: an invalid event is denied and the next one is decided as usual
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 1}}]}
  steps:
    - {type: tool_call, args: {}, expect: {verdict: deny, event: e1, session: s, seq: null, digest: null, error: {code: invalid_event}}}
    - {type: tool_call, tool: search, args: just text, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: telepathy, text: hello, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: request, text: hello, time: yesterday, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: usage, input_tokens: -1, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: usage, cost_usd: -0.5, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: tool_call, tool: search, colour: unknown fields are ignored, expect: {verdict: allow, seq: 1, error: null}}

# Money

- name: money is summed exactly
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 0.8}}]}
  steps:
    - {type: usage, cost_usd: 0.7, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: {verdict: deny, reason: "This session has reached its $0.80 budget (spent $0.80). It lasts as long as the session."}}

- name: cost_usd comes before the policy's price, and a second report adds only the excess
  policy:
    models: {"acme-*": {price: {input: 1, output: 2, cache_read: 0.5, cache_write: 4}}}
    rules: [{kind: cost_budget, params: {max_cost_usd: 1}}]
  steps:
    - {type: usage, model: acme-large, input_tokens: 9000000, cost_usd: 0, expect: allow}
    - {type: usage, input_tokens: 100000, output_tokens: 100000, cache_read_tokens: 100000, cache_write_tokens: 100000, expect: allow}
    - {type: usage, call: c1, cost_usd: 0.15, expect: allow}
    - {type: usage, call: c1, cost_usd: 0.2, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: usage, call: c2, cost_usd: 0.05, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: {verdict: deny, reason_has: "(spent $1.00)"}}

# Refused policies

- name: an unknown kind is refused with the nearest valid name
  policy: {rules: [{name: wall, kind: blok_tools, params: {tools: [wipe]}}]}
  refused: block_tools

- name: a misspelt parameter is refused
  policy: {rules: [{kind: detect_loop, params: {treshold: 3}}]}
  refused: treshold

- name: a value out of range is refused
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 0}}]}
  refused: limit

- name: two rules with one name are refused
  policy:
    rules:
      - {name: twin, kind: detect_loop}
      - {name: twin, kind: block_tools, params: {tools: [wipe]}}
  refused: twin

- name: a phase that the kind does not have is refused
  policy: {rules: [{kind: block_tools, phases: [tool_call, response], params: {tools: [wipe]}}]}
  refused: phases

- name: a clock skew that is not a duration is refused
  policy: {max_clock_skew: soon, rules: [{kind: detect_loop}]}
  refused: max_clock_skew

- name: an approval does not change who the session is
  policy:
    rules:
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
      - {kind: RestrictToolToSubject, params: {tools: [wipe], subjects: [admin]}}
  steps:
    - {type: tool_call, tool: deploy, user: u1, expect: ask}
    - {type: approval, ask: e1, approved: true, user: admin, expect: allow}
    - {type: tool_call, tool: wipe, expect: deny}
    - {type: approval, ask: e3, approved: true, expect: {error: {code: unknown_ask}, reason_has: a denial cannot be approved}}

- name: a repeat joins a held call only for the same caller in the same directory
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, user: u1, cwd: /a, expect: ask}
    - {type: tool_call, tool: deploy, cwd: /b, expect: {verdict: ask, joins: null}}
    - {type: tool_call, tool: deploy, user: u2, cwd: /a, expect: {verdict: ask, joins: null}}
    - {type: tool_call, tool: deploy, user: u1, cwd: /a, expect: {joins: e1}}
    - {type: tool_call, tool: other, cwd: 7, disk: [], expect: allow}

- name: search and fullmatch mean the same in a condition and in a constraint
  policy:
    rules:
      - {kind: BlockTool, params: {tools: [a]}, when: {not: {signal: request.tool_args.x, op: fullmatch, value: "b+"}}}
      - {kind: ConstrainToolArgs, params: {constraints: [{tool: c, arg: x, op: search, value: "b+"}]}}
  steps:
    - {type: tool_call, tool: a, args: {x: bb}, expect: allow}
    - {type: tool_call, tool: a, args: {x: abb}, expect: deny}
    - {type: tool_call, tool: c, args: {x: abb}, expect: allow}
    - {type: tool_call, tool: c, args: {x: a}, expect: deny}

- name: a write to the one-hour cache costs twice the input rate, and a call with no usage is unpriced
  policy:
    models: {acme: {price: {input: 5, output: 25, cache_write: 6.25}}}
    rules: [{kind: cost_budget, params: {max_cost_usd: 1.2}}]
  steps:
    - {type: usage, model: acme, cache_write_tokens: 120000, cache_write_1h_tokens: 120000}
    - {type: tool_call, tool: a, expect: {verdict: deny, reason_has: spent $1.20}}
    - {session: b, type: usage, model: acme, unpriced: true}
    - {session: b, type: tool_call, tool: a, expect: {verdict: ask, reason_has: no known price}}
