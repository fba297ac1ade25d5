# The expression kind.
# `error: {}` in an expectation means that the decision has an error, whatever its code.

# --- Verdicts ---

- name: true passes and false denies, and integers compare with doubles
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.name != "pay" || event.tool.input.amount <= 100', on_false: deny, reason: "Payments stop at 100."}}
  steps:
    - {type: tool_call, tool: pay, args: {amount: 100}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: pay, args: {amount: 99.5}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: pay, args: {amount: 100.01}, expect: {verdict: deny, reason: "Payments stop at 100."}}
    - {type: tool_call, tool: pay, args: {amount: 101}, expect: {verdict: deny, error: null}}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: tool_result, tool: pay, args: {amount: 500}, result: ok, expect: {verdict: allow, error: null}}

- name: on_false ask holds a tool call with the written reason
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "event.tool.input.amount < 50.5", on_false: ask, reason: "A large payment."}}
  steps:
    - {type: tool_call, tool: pay, args: {amount: 50}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: pay, args: {amount: 51}, expect: {verdict: ask, reason: "A large payment."}}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}
    - {type: tool_call, tool: pay, args: {amount: 51}, expect: ask}
    - {type: approval, ask: e4, approved: false, expect: {verdict: deny, resolves: e4}}
    - {type: tool_call, tool: pay, args: {}, expect: {verdict: deny, error: {}}}

# --- Variables ---

- name: text is judged in each listed phase, and the phase is visible
  policy:
    rules:
      - {name: check, phases: [request, llm_request, llm_response, response], rule: {kind: expression, expression: 'event.phase == "llm_response" || !event.text.contains("Project Heron")', on_false: deny}}
  steps:
    - {type: request, text: "About Project Heron", expect: {verdict: deny, error: null}}
    - {type: request, text: "About herons", expect: {verdict: allow, error: null}}
    - {type: llm_request, text: "About Project Heron", expect: {verdict: deny, error: null}}
    - {type: llm_request, text: "About herons", expect: {verdict: allow, error: null}}
    - {type: llm_response, text: "About Project Heron", expect: {verdict: allow, error: null}}
    - {type: llm_response, text: "About herons", expect: {verdict: allow, error: null}}
    - {type: response, text: "About Project Heron", expect: {verdict: deny, error: null}}
    - {type: response, text: "About herons", expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: note, args: {text: "Project Heron"}, expect: {verdict: allow, error: null}}

- name: a result is judged with its tool and arguments
  policy:
    rules:
      - {name: check, phases: [tool_result], rule: {kind: expression, expression: 'event.tool.name != "query" || size(event.result.rows) <= event.tool.input.limit', on_false: deny}}
  steps:
    - {type: tool_result, tool: query, args: {limit: 2}, result: {rows: [1, 2]}, expect: {verdict: allow, error: null}}
    - {type: tool_result, tool: query, args: {limit: 2}, result: {rows: [1, 2, 3]}, expect: {verdict: deny, error: null}}
    - {type: tool_result, tool: fetch, args: {}, result: ok, expect: {verdict: allow, error: null}}

- name: a skill load is judged by its name
  policy:
    rules:
      - {name: check, phases: [skill_load], rule: {kind: expression, expression: 'event.skill.matches("^team:[a-z]+$")', on_false: deny}}
  steps:
    - {type: skill_load, skill: "team:lint", expect: {verdict: allow, error: null}}
    - {type: skill_load, skill: "web:lint", expect: {verdict: deny, error: null}}

- name: turn_index counts the requests so far, this one included
  policy:
    rules:
      - {name: check, phases: [request, tool_call], rule: {kind: expression, expression: "event.session.turn_index in [1, 2]", on_false: deny}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: null}}
    - {type: request, text: "Carry on.", expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: request, text: "Carry on.", expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: request, text: "Carry on.", expect: {verdict: deny, error: null}}
    - {session: other, type: request, text: "Carry on.", expect: {verdict: allow, error: null}}

- name: the session's identity and model are visible
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: 'event.session.id == "s" && event.session.user == "u1" && event.session.workspace == "research" && event.session.agent_id == "coder" && event.model.id.startsWith("acme-")', on_false: deny}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, user: u1, workspace: research, agent: coder, model: acme-mini, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, model: zeta-2, expect: {verdict: deny, error: null}}
    - {session: other, type: tool_call, tool: fetch, args: {}, user: u1, workspace: research, agent: coder, model: acme-mini, expect: {verdict: deny, error: null}}

- name: has tells an absent value from a present one
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: '!has(event.session.subagent_id) || event.session.subagent_id == "scout"', on_false: deny}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, subagent: scout, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: fetch, args: {}, subagent: writer, expect: {verdict: deny, error: null}}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}

- name: usage totals start at zero and add up
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "[event.usage.input_tokens, event.usage.output_tokens, event.usage.cache_read_tokens, event.usage.cache_write_tokens, event.usage.total_tokens, event.state.total_tokens] == event.tool.input.totals", on_false: deny}}
  steps:
    - {type: tool_call, tool: probe, args: {totals: [0, 0, 0, 0, 0, 0]}, expect: {verdict: allow, error: null}}
    - {type: usage, input_tokens: 1, output_tokens: 2, cache_read_tokens: 3, cache_write_tokens: 4, cost_usd: 0, expect: allow}
    - {type: usage, subagent: scout, input_tokens: 10, cost_usd: 0, expect: allow}
    - {type: tool_call, tool: probe, args: {totals: [11, 2, 3, 4, 20, 20]}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: probe, args: {totals: [1, 2, 3, 4, 10, 10]}, expect: {verdict: deny, error: null}}

- name: the total cost is exact, and absent once usage is unpriced
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "event.usage.total_cost_usd <= 0.3", on_false: deny}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: usage, cost_usd: 0.1, expect: allow}
    - {type: usage, cost_usd: 0.2, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: usage, cost_usd: 0.01, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: null}}
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: {}}}

- name: the state shows the priced part and whether any usage was unpriced
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "event.state.session_cost_usd < (event.state.session_usage_has_unpriced ? 1.0 : 5.0)", on_false: deny}}
  steps:
    - {type: usage, cost_usd: 1, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: null}}
    - {session: other, type: usage, model: unlisted-quokka, input_tokens: 100, expect: allow}
    - {session: other, type: usage, cost_usd: 0.99, expect: allow}
    - {session: other, type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}

- name: the state shows the spend of each subagent that has any
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "!has(event.state.subagent_cost_scout) || event.state.subagent_cost_scout < 1", on_false: deny}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: usage, subagent: writer, cost_usd: 5, expect: allow}
    - {type: usage, subagent: scout, cost_usd: 0.5, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: allow, error: null}}
    - {type: usage, subagent: scout, cost_usd: 0.5, expect: allow}
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: null}}

- name: comprehensions may stand side by side
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.input.to.all(a, a.endsWith("@example.com")) && !event.tool.input.files.exists(p, p.endsWith(".pem"))', on_false: deny}}
  steps:
    - {type: tool_call, tool: share, args: {to: ["pat@example.com"], files: [a.pdf]}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: share, args: {to: ["pat@example.com", "kim@example.org"], files: []}, expect: {verdict: deny, error: null}}
    - {type: tool_call, tool: share, args: {to: [], files: [a.pem]}, expect: {verdict: deny, error: null}}

# --- Crashes ---

- name: an absent value or a type error denies a tool call
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: "event.tool.input.amount <= 100", on_false: deny}}
  steps:
    - {type: tool_call, tool: pay, args: {}, expect: {verdict: deny, error: {}}}
    - {type: tool_call, tool: pay, args: {amount: "5"}, expect: {verdict: deny, error: {}}}
    - {type: tool_call, tool: pay, args: {amount: null}, expect: {verdict: deny, error: {}}}
    - {type: tool_call, tool: pay, args: {amount: 5}, expect: {verdict: allow, error: null}}

- name: a result that is not a boolean is a crash
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: event.tool.input.confirm, on_false: deny}}
  steps:
    - {type: tool_call, tool: deploy, args: {confirm: true}, expect: {verdict: allow, error: null}}
    - {type: tool_call, tool: deploy, args: {confirm: false}, expect: {verdict: deny, error: null}}
    - {type: tool_call, tool: deploy, args: {confirm: "true"}, expect: {verdict: deny, error: {}}}
    - {type: tool_call, tool: deploy, args: {confirm: 1}, expect: {verdict: deny, error: {}}}

- name: a crash denies before an action and in version 1 passes after one
  policy:
    version: 1
    rules:
      - {name: check, phases: [request, llm_request, skill_load, tool_result, llm_response, response], rule: {kind: expression, expression: "event.session.user == 'u1'", on_false: deny}}
  steps:
    - {type: request, text: "Carry on.", expect: {verdict: deny, error: {}}}
    - {type: llm_request, text: Hello, expect: {verdict: deny, error: {}}}
    - {type: skill_load, skill: lint, expect: {verdict: deny, error: {}}}
    - {type: tool_result, tool: fetch, result: ok, expect: {verdict: allow, error: {}}}
    - {type: llm_response, text: Hello, expect: {verdict: allow, error: {}}}
    - {type: response, text: Hello, expect: {verdict: allow, error: {}}}

- name: on_error deny makes a crash deny after an action too
  policy:
    rules:
      - {name: check, phases: [tool_result], on_error: deny, rule: {kind: expression, expression: "event.result.status == 200", on_false: deny}}
  steps:
    - {type: tool_result, tool: fetch, result: {status: 200}, expect: {verdict: allow, error: null}}
    - {type: tool_result, tool: fetch, result: {}, expect: {verdict: deny, error: {}}}

# --- Loading ---

- name: a blank expression is refused
  policy: {rules: [{name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: "  ", on_false: deny}}]}
  refused: bad-rule

- name: a syntax error is refused
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: "event.tool.name == ", on_false: deny}}
  refused: bad-rule

- name: a variable other than event is refused
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'request.tool == "pay"', on_false: deny}}
  refused: bad-rule

- name: an unknown field under event is refused with the nearest valid name
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'event.sesion.id == "s"', on_false: deny}}
  refused: session

- name: an unknown field is refused as a literal index too
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'event["tools"].name == "pay"', on_false: deny}}
  refused: bad-rule

- name: one comprehension within another is refused in version 1
  policy:
    version: 1
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: "event.tool.input.rows.all(r, r.exists(c, c == 0))", on_false: deny}}
  refused: bad-rule

- name: a syntax tree deeper than 128 is refused
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: "1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1+1 > 0", on_false: deny}}
  refused: bad-rule

- name: on_false is required
  policy: {rules: [{name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.name != "pay"'}}]}
  refused: on_false

- name: on_false ask is refused unless tool_call is the only phase
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call, tool_result], rule: {kind: expression, expression: 'event.tool.name != "pay"', on_false: ask}}
  refused: bad-rule

- name: phases are required
  policy: {rules: [{name: bad-rule, rule: {kind: expression, expression: 'event.tool.name != "pay"', on_false: deny}}]}
  refused: phases

- name: usage is not a phase that can be judged
  policy:
    rules:
      - {name: bad-rule, phases: [usage], rule: {kind: expression, expression: 'event.tool.name != "pay"', on_false: deny}}
  refused: phases

- name: an expression of 4,096 characters and a reason of 1,024 are accepted
  policy:
    rules:
      - {name: check, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.name == "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"', on_false: deny, reason: rrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrr}}
  steps:
    - {type: tool_call, tool: fetch, args: {}, expect: {verdict: deny, error: null}}

- name: an expression of 4,097 characters is refused
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.name == "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"', on_false: deny}}
  refused: bad-rule

- name: a reason of 1,025 characters is refused
  policy:
    rules:
      - {name: bad-rule, phases: [tool_call], rule: {kind: expression, expression: 'event.tool.name != "pay"', on_false: deny, reason: rrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrrr}}
  refused: reason

- name: an offset in an argument cannot choose the hour
  policy:
    rules:
      - {kind: expression, phases: [tool_call], params: {expression: "timestamp(event.tool.input.at).getHours() < 17", on_false: deny}}
  steps:
    - {type: tool_call, tool: book, args: {at: "2026-03-02T18:00:00+02:00"}, expect: allow}
    - {type: tool_call, tool: book, args: {at: "2026-03-02T12:00:00-08:00"}, expect: {verdict: deny, error: null}}

- name: an expression judges the call as it was rewritten
  policy:
    rules:
      - {kind: expression, phases: [tool_call], params: {expression: "!event.tool.input.text.contains('pin')", on_false: deny}}
      - {kind: RedactToolArg, params: {pattern: "pin [0-9]+"}}
  steps:
    - {type: tool_call, tool: send, args: {text: pin 42}, expect: allow}
    - {type: tool_call, tool: send, args: {text: pin unknown}, expect: deny}
