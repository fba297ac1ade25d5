# Cost and token budgets.
# The model names are invented, so no case depends on the bundled price list.

# --- cost_budget: the cap ---

- name: a session passes just under its cap and is denied at it
  policy: {version: 1, rules: [{kind: cost_budget, params: {max_cost_usd: 1}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, cost_usd: 0.999999999, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: usage, cost_usd: 0.000000001, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: {verdict: deny, reason: "This session has reached its $1.00 budget (spent $1.00). Switch to a less expensive model to continue."}}
    - {type: request, text: "Carry on.", expect: {verdict: deny, reason: "This session has reached its $1.00 budget (spent $1.00). Switch to a less expensive model to continue."}}
    - {type: tool_result, tool: fetch, result: ok, expect: allow}
    - {type: llm_request, text: Summarise., expect: allow}
    - {session: other, type: tool_call, tool: fetch, args: {page: 4}, expect: allow}

- name: ten costs of a tenth reach a cap of one
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 1}}]}
  steps:
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}

- name: each cost is rounded half up to a billionth, and a negative report is invalid
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 1}}]}
  steps:
    - {type: usage, cost_usd: 0.999999999, expect: allow}
    - {type: usage, cost_usd: 0.0000000004, expect: allow}
    - {type: usage, cost_usd: 0.0000000004, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, cost_usd: -1, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: usage, input_tokens: -1, expect: {verdict: deny, error: {code: invalid_event}}}
    - {type: usage, cost_usd: 0.0000000005, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}

- name: spend past the cap is still recorded, subagents included
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 1500}}]}
  steps:
    - {type: usage, cost_usd: 1000, expect: allow}
    - {type: usage, subagent: scout, cost_usd: 734.5, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: {verdict: deny, reason: "This session has reached its $1500.00 budget (spent $1734.50). It lasts as long as the session."}}
    - {type: usage, cost_usd: 500, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, subagent: writer, expect: {verdict: deny, reason: "This session has reached its $1500.00 budget (spent $2234.50). It lasts as long as the session."}}

- name: the policy's price covers all four counts, and a reported cost overrides it
  policy:
    models: {"acme-*": {price: {input: 2, output: 10, cache_read: 0.5, cache_write: 4}}}
    rules:
      - {kind: cost_budget, params: {max_cost_usd: 5}}
  steps:
    - {type: usage, model: acme-grand, input_tokens: 1000000, output_tokens: 100000, cache_read_tokens: 1000000, cache_write_tokens: 250000, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, input_tokens: 9000000, cost_usd: 0, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: usage, output_tokens: 49999, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: usage, output_tokens: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: {verdict: deny, reason: "This session has reached its $5.00 budget (spent $5.00). It lasts as long as the session."}}

- name: a second report of one call adds only what it has over the first
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 1}}]}
  steps:
    - {type: usage, call: m1, cost_usd: 0.6, expect: allow}
    - {type: usage, call: m1, cost_usd: 0.6, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, call: m2, cost_usd: 0.3, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: usage, call: m2, cost_usd: 0.4, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: {verdict: deny, reason: "This session has reached its $1.00 budget (spent $1.00). It lasts as long as the session."}}

- name: past the cap only expensive models are denied, and the others skip the thresholds
  policy:
    rules:
      - {kind: cost_budget, params: {max_cost_usd: 2, ask_thresholds_usd: [1], expensive_models: [" grand ", "", "zeta-*-pro"]}}
  steps:
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 2}, model: acme-GRAND-4, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 4}, model: acme-mini, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 6}, model: eu/zeta-2-pro-preview, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 7}, model: zeta-2-lite, expect: allow}

- name: with only blank entries every model is expensive
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, expensive_models: ["", " "]}}]}
  steps:
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, model: acme-mini, expect: deny}

# --- cost_budget: thresholds ---

- name: a threshold asks at the next tool call, and once granted does not ask again
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: [5, 1]}}]}
  steps:
    - {type: usage, cost_usd: 0.99, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: ask}
    - {type: approval, ask: e5, approved: true, expect: {verdict: allow, resolves: e5}}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: usage, cost_usd: 3.99, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, expect: ask}
    - {type: approval, ask: e11, approved: true, expect: {verdict: allow, resolves: e11}}
    - {type: usage, cost_usd: 1000, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 6}, expect: allow}

- name: a jump over several thresholds asks once, and a refusal asks again
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: [1, 2, 3, 10]}}]}
  steps:
    - {type: usage, cost_usd: 3.5, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e2, approved: false, expect: {verdict: deny, resolves: e2}}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: ask}
    - {type: approval, ask: e4, approved: true, expect: {verdict: allow, resolves: e4}}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}

- name: a grant is denied when the cap was reached while the call was held
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, ask_thresholds_usd: [1]}}]}
  steps:
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: approval, ask: e2, approved: true, expect: {verdict: deny, resolves: e2}}

- name: two budgets share the spend but not their approvals
  policy:
    rules:
      - {name: always, kind: cost_budget, params: {ask_thresholds_usd: [1]}}
      - {name: attached, kind: cost_budget, params: {ask_thresholds_usd: [1]}, scope: explicit}
  steps:
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, guardrails: [attached], expect: ask}
    - {type: approval, ask: e5, approved: true, expect: {verdict: allow, resolves: e5}}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}

# --- cost_budget: unpriced usage ---

- name: unpriced usage asks, and after a grant the known spend still counts
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, ask_thresholds_usd: [1]}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e2, approved: false, expect: {verdict: deny, resolves: e2}}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: ask}
    - {type: approval, ask: e4, approved: true, expect: {verdict: allow, resolves: e4}}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: usage, cost_usd: 50, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: deny}
    - {type: request, text: "Carry on.", expect: deny}

- name: after unpriced usage one request passes and the rest are denied until a grant
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, on_unpriced: ask}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: request, text: "Carry on.", expect: deny}
    - {type: request, text: "Carry on.", expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e5, approved: true, expect: {verdict: allow, resolves: e5}}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: request, text: "Carry on.", expect: allow}

- name: on_unpriced deny holds for good, but a zero cost or no tokens is not unpriced
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, on_unpriced: deny}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, cost_usd: 0, expect: allow}
    - {type: usage, model: unlisted-quokka, input_tokens: 0, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}
    - {type: request, text: "Carry on.", expect: deny}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: deny}
    - {session: other, type: tool_call, tool: fetch, args: {page: 4}, expect: allow}

- name: on_unpriced allow keeps the cap on the known spend
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, on_unpriced: allow}}]}
  steps:
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}
    - {type: request, text: "Carry on.", expect: deny}

- name: cap_priced keeps the priced part capped when unpriced usage is allowed
  policy: {version: 1, rules: [{kind: cost_budget, params: {max_cost_usd: 2, on_unpriced: allow, cap_priced: true}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: usage, cost_usd: 1.99, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: {verdict: deny, reason: "This session has reached its $2.00 budget (spent $2.00). Switch to a less expensive model to continue."}}
    - {type: request, text: "Carry on.", expect: deny}

- name: cap_priced keeps the priced part capped after a waiver
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, cap_priced: true}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}
    - {type: usage, cost_usd: 1.99, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: deny}

- name: a cost budget with neither cap nor thresholds is refused
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: []}}]}
  refused: max_cost_usd

- name: a cap of zero is refused
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 0}}]}
  refused: max_cost_usd

- name: a cap that is not finite is refused
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: .inf}}]}
  refused: max_cost_usd

- name: every problem of a rule is reported, not only the first
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: "5", ask_thresholds_usd: [1, -1], on_unpriced: ignore}}]}
  refused: ask_thresholds_usd

# --- user_daily_cost_budget ---

- name: one user's sessions share the day's cap
  policy: {version: 1, rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5}}]}
  steps:
    - {session: a, type: usage, user: u1, cost_usd: 3, expect: allow}
    - {session: b, type: usage, user: u1, cost_usd: 1.99, expect: allow}
    - {session: c, type: tool_call, tool: fetch, args: {page: 1}, user: u1, expect: allow}
    - {session: a, type: usage, cost_usd: 0.01, expect: allow}
    - {session: b, type: tool_call, tool: fetch, args: {page: 2}, expect: {verdict: deny, reason: "Today's spend has reached its $5.00 budget (spent $5.00). Switch to a less expensive model to continue."}}
    - {session: d, type: request, text: "Carry on.", user: u1, expect: deny}
    - {session: e, type: tool_call, tool: fetch, args: {page: 3}, user: u2, expect: allow}

- name: the principal is the user, else the key, else the agent
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5}}]}
  steps:
    - {session: a, type: usage, user: alpha, api_key: k1, agent: coder, cost_usd: 5, expect: allow}
    - {session: b, type: tool_call, tool: fetch, args: {page: 1}, user: alpha, api_key: k2, expect: deny}
    - {session: c, type: tool_call, tool: fetch, args: {page: 2}, api_key: k1, agent: coder, expect: allow}
    - {session: d, type: tool_call, tool: fetch, args: {page: 3}, api_key: alpha, expect: allow}
    - {session: e, type: tool_call, tool: fetch, args: {page: 4}, agent: alpha, expect: allow}
    - {session: c, type: usage, cost_usd: 5, expect: allow}
    - {session: f, type: tool_call, tool: fetch, args: {page: 5}, api_key: k1, expect: deny}
    - {session: g, type: tool_call, tool: fetch, args: {page: 6}, agent: coder, expect: allow}
    - {session: g, type: usage, cost_usd: 5, expect: allow}
    - {session: h, type: tool_call, tool: fetch, args: {page: 7}, agent: coder, expect: deny}

- name: workspaces are counted apart, and events with no principal share one in each
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5}}]}
  steps:
    - {session: a, type: usage, workspace: research, user: u1, cost_usd: 5, expect: allow}
    - {session: b, type: tool_call, tool: fetch, args: {page: 1}, workspace: research, user: u1, expect: deny}
    - {session: c, type: tool_call, tool: fetch, args: {page: 2}, workspace: sales, user: u1, expect: allow}
    - {session: d, type: tool_call, tool: fetch, args: {page: 3}, workspace: research, expect: allow}
    - {session: d, type: usage, cost_usd: 5, expect: allow}
    - {session: e, type: tool_call, tool: fetch, args: {page: 4}, workspace: research, expect: deny}
    - {session: f, type: tool_call, tool: fetch, args: {page: 5}, workspace: sales, expect: allow}

- name: a daily budget scoped to a workspace stops expensive models there only
  policy:
    rules:
      - {kind: user_daily_cost_budget, params: {max_cost_usd: 5, expensive_models: [grand]}, scope: workspace, workspace: research}
  steps:
    - {session: a, type: usage, workspace: research, user: u1, model: acme-grand, cost_usd: 5, expect: allow}
    - {session: a, type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {session: a, type: tool_call, tool: fetch, args: {page: 2}, model: acme-mini, expect: allow}
    - {session: b, type: usage, workspace: sales, user: u1, model: acme-grand, cost_usd: 5, expect: allow}
    - {session: b, type: tool_call, tool: fetch, args: {page: 3}, expect: allow}

- name: the day ends at midnight UTC by the decision clock
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5}}]}
  steps:
    - {time: "2026-03-01T23:00:00Z", type: usage, user: u1, cost_usd: 5, expect: allow}
    - {time: "2026-03-02T00:30:00+01:00", type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {time: "2026-03-01T23:59:59Z", type: tool_call, tool: fetch, args: {page: 2}, expect: deny}
    - {time: "2026-03-02T00:00:00Z", type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {time: "2026-03-01T23:30:00Z", type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {time: "2026-03-01T23:40:00Z", type: usage, cost_usd: 5, expect: allow}
    - {time: "2026-03-02T09:00:00Z", type: tool_call, tool: fetch, args: {page: 5}, expect: deny}

- name: a granted threshold holds across the user's sessions and for the day of its ask
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 50, ask_thresholds_usd: [1, 2]}}]}
  steps:
    - {session: a, time: "2026-03-01T10:00:00Z", type: usage, user: u1, cost_usd: 1, expect: allow}
    - {session: a, time: "2026-03-01T10:01:00Z", type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {session: a, time: "2026-03-01T10:02:00Z", type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}
    - {session: b, time: "2026-03-01T10:03:00Z", type: tool_call, tool: fetch, args: {page: 2}, user: u1, expect: allow}
    - {session: b, time: "2026-03-01T23:58:00Z", type: usage, cost_usd: 1, expect: allow}
    - {session: b, time: "2026-03-01T23:59:00Z", type: tool_call, tool: fetch, args: {page: 3}, expect: ask}
    - {session: b, time: "2026-03-02T00:01:00Z", type: approval, ask: e6, approved: true, expect: {verdict: allow, resolves: e6}}
    - {session: b, time: "2026-03-02T00:02:00Z", type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {session: b, time: "2026-03-02T00:03:00Z", type: usage, cost_usd: 1, expect: allow}
    - {session: b, time: "2026-03-02T00:04:00Z", type: tool_call, tool: fetch, args: {page: 5}, expect: ask}

- name: unpriced usage flags the user's whole day, and the next day starts clean
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5, on_unpriced: deny}}]}
  steps:
    - {session: a, time: "2026-03-01T10:00:00Z", type: usage, user: u1, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {session: b, time: "2026-03-01T11:00:00Z", type: tool_call, tool: fetch, args: {page: 1}, user: u1, expect: deny}
    - {session: c, time: "2026-03-01T11:00:00Z", type: tool_call, tool: fetch, args: {page: 2}, user: u2, expect: allow}
    - {session: b, time: "2026-03-02T11:00:00Z", type: tool_call, tool: fetch, args: {page: 3}, expect: allow}

- name: cap_priced keeps the day's priced spend capped
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5, on_unpriced: allow, cap_priced: true}}]}
  steps:
    - {session: a, type: usage, user: u1, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {session: b, type: tool_call, tool: fetch, args: {page: 1}, user: u1, expect: allow}
    - {session: b, type: usage, cost_usd: 5, expect: allow}
    - {session: a, type: tool_call, tool: fetch, args: {page: 2}, expect: deny}

- name: a daily budget needs a cap even with thresholds
  policy: {rules: [{kind: user_daily_cost_budget, params: {ask_thresholds_usd: [1]}}]}
  refused: max_cost_usd

- name: a daily budget cannot have explicit scope
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 5}, scope: explicit}]}
  refused: scope

# --- subagent_cost_budget ---

- name: each subagent has its own cap across dispatches, and the main agent has none
  policy: {version: 1, rules: [{kind: subagent_cost_budget, params: {max_cost_usd: 1, expensive_models: [grand]}}]}
  steps:
    - {type: usage, model: acme-grand, cost_usd: 9, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, subagent: scout, cost_usd: 0.99, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, subagent: scout, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "Look again."}, expect: allow}
    - {type: usage, subagent: scout, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, subagent: scout, expect: {verdict: deny, reason: "This subagent has reached its $1.00 budget (spent $1.00). Switch to a less expensive model to continue."}}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, subagent: writer, expect: allow}
    - {session: other, type: tool_call, tool: fetch, args: {page: 6}, subagent: scout, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 7}, subagent: scout, model: acme-mini, expect: allow}

- name: a threshold is granted for one subagent only
  policy: {rules: [{kind: subagent_cost_budget, params: {ask_thresholds_usd: [1]}}]}
  steps:
    - {type: usage, subagent: scout, cost_usd: 1, expect: allow}
    - {type: usage, subagent: writer, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, subagent: scout, expect: ask}
    - {type: approval, ask: e3, approved: true, expect: {verdict: allow, resolves: e3}}
    - {type: tool_call, tool: fetch, args: {page: 2}, subagent: scout, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, subagent: writer, expect: ask}
    - {type: approval, ask: e6, approved: false, expect: {verdict: deny, resolves: e6}}

- name: unpriced usage anywhere in the session reaches every subagent
  policy: {rules: [{kind: subagent_cost_budget, params: {max_cost_usd: 1, on_unpriced: ask, cap_priced: true}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, subagent: scout, expect: ask}
    - {type: approval, ask: e3, approved: true, expect: {verdict: allow, resolves: e3}}
    - {type: tool_call, tool: fetch, args: {page: 3}, subagent: scout, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, subagent: writer, expect: ask}
    - {type: usage, subagent: scout, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, subagent: scout, expect: deny}

# --- token_budget ---

- name: all four counts add up, with no price, and the limit holds on every model
  policy: {rules: [{kind: token_budget, params: {max_total_tokens: 500}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 200, output_tokens: 100, cache_read_tokens: 150, cache_write_tokens: 49, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: usage, subagent: scout, output_tokens: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}
    - {type: request, text: "Carry on.", expect: deny}
    - {type: usage, input_tokens: 37, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, model: acme-mini, expect: {verdict: deny, reason_has: "500"}}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: {verdict: deny, reason_has: "537"}}
    - {session: other, type: tool_call, tool: fetch, args: {page: 5}, expect: allow}

- name: token thresholds ask as cost thresholds do
  policy: {rules: [{kind: token_budget, params: {max_total_tokens: 900, ask_thresholds: [600, 300]}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 299, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: usage, input_tokens: 1, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: ask}
    - {type: approval, ask: e5, approved: false, expect: {verdict: deny, resolves: e5}}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: ask}
    - {type: approval, ask: e7, approved: true, expect: {verdict: allow, resolves: e7}}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {type: usage, input_tokens: 300, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, expect: ask}
    - {type: usage, input_tokens: 300, expect: allow}
    - {type: approval, ask: e11, approved: true, expect: {verdict: deny, resolves: e11}}

- name: a token budget needs its limit
  policy: {rules: [{kind: token_budget, params: {ask_thresholds: [100]}}]}
  refused: max_total_tokens

- name: a token threshold must be a whole number
  policy: {rules: [{kind: token_budget, params: {max_total_tokens: 500, ask_thresholds: [99.5]}}]}
  refused: ask_thresholds

# --- A grant waives only what was shown ---

- name: a higher threshold that is reached while a call is held asks again
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: [1, 2]}}]}
  steps:
    - {type: usage, cost_usd: 1.5, expect: allow}
    - {type: tool_call, tool: fetch, expect: {reason: "This session has reached its $1.00 threshold (spent $1.50), so going on needs approval."}}
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: approval, ask: e2, approved: true, expect: {verdict: ask, reason_has: $2.00 threshold}}
    - {type: approval, ask: e2, approved: true, expect: allow}
    - {type: tool_call, tool: fetch, expect: allow}

- name: the grant of a threshold does not waive usage that turned out unpriced
  policy: {rules: [{kind: cost_budget, params: {ask_thresholds_usd: [1]}}]}
  steps:
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, expect: ask}
    - {type: usage, model: unlisted-quokka, input_tokens: 1, expect: allow}
    - {type: approval, ask: e2, approved: true, expect: {verdict: ask, reason_has: no known price}}

- name: yesterday's ask does not cover the same threshold today
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 9, ask_thresholds_usd: [1]}}]}
  steps:
    - {time: "2026-03-01T23:00:00Z", type: usage, cost_usd: 1, expect: allow}
    - {time: "2026-03-01T23:30:00Z", type: tool_call, tool: fetch, expect: ask}
    - {time: "2026-03-02T00:10:00Z", type: usage, cost_usd: 1, expect: allow}
    - {time: "2026-03-02T00:20:00Z", type: approval, ask: e2, approved: true, expect: ask}

- name: a day's warning and waiver hold in all of a principal's sessions, and end with the day
  policy: {rules: [{kind: user_daily_cost_budget, params: {max_cost_usd: 9}}]}
  steps:
    - {session: a, type: usage, model: unlisted-quokka, input_tokens: 1, expect: allow}
    - {session: a, type: request, text: Carry on., expect: allow}
    - {session: b, type: request, text: Carry on., expect: {verdict: deny, reason_has: until a tool call is approved}}
    - {session: b, type: tool_call, tool: fetch, expect: ask}
    - {session: b, type: approval, ask: e4, approved: true, expect: allow}
    - {session: a, type: request, text: Carry on., expect: allow}
    - {session: a, time: "2026-01-02T00:00:00Z", type: usage, input_tokens: 1, expect: allow}
    - {session: a, type: tool_call, tool: fetch, expect: ask}

- name: with cap_priced the grant of a waiver does not get past the cap
  policy: {rules: [{kind: cost_budget, params: {max_cost_usd: 2, cap_priced: true}}]}
  steps:
    - {type: usage, model: unlisted-quokka, input_tokens: 1, expect: allow}
    - {type: tool_call, tool: fetch, expect: ask}
    - {type: usage, cost_usd: 2, expect: allow}
    - {type: approval, ask: e2, approved: true, expect: {verdict: deny, reason_has: $2.00 budget}}

# --- Edges ---

- name: a cap below a billionth is not reached by spending nothing, and reason replaces only a denial
  policy:
    rules:
      - {kind: cost_budget, params: {max_cost_usd: 1.0e-12, reason: Spent.}}
      - {kind: token_budget, params: {max_total_tokens: 9, ask_thresholds: [1], reason: Used.}}
  steps:
    - {type: tool_call, tool: fetch, expect: allow}
    - {type: usage, input_tokens: 1, cost_usd: 0, expect: allow}
    - {type: tool_call, tool: fetch, expect: {verdict: ask, reason_has: 1 of its 9 tokens}}
    - {type: usage, cost_usd: 0.000000001, expect: allow}
    - {type: request, text: Carry on., expect: {verdict: deny, reason: Spent.}}

- name: the refusal of an empty budget names both ways to fill it
  policy: {rules: [{kind: subagent_cost_budget}]}
  refused: a budget needs `max_cost_usd`, or at least one amount in `ask_thresholds_usd`
