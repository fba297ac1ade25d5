# Call limits, loops and thrashing.

# --- max_tool_calls_per_session ---

- name: the limit counts one session with its subagents, across turns
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 3}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_result, tool: fetch, result: ok, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, subagent: scout, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: {verdict: deny, reason_has: "3"}}
    - {type: tool_call, tool: fetch, args: {page: 5}, subagent: writer, expect: deny}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 6}, expect: deny}
    - {session: other, type: tool_call, tool: fetch, args: {page: 1}, expect: allow}

- name: by default the hundredth call passes and the next is denied
  policy: {rules: [{kind: max_tool_calls_per_session}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 6}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 7}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 8}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 9}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 10}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 11}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 12}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 13}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 14}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 15}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 16}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 17}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 18}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 19}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 20}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 21}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 22}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 23}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 24}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 25}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 26}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 27}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 28}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 29}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 30}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 31}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 32}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 33}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 34}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 35}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 36}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 37}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 38}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 39}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 40}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 41}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 42}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 43}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 44}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 45}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 46}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 47}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 48}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 49}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 50}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 51}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 52}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 53}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 54}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 55}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 56}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 57}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 58}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 59}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 60}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 61}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 62}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 63}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 64}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 65}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 66}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 67}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 68}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 69}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 70}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 71}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 72}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 73}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 74}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 75}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 76}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 77}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 78}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 79}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 80}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 81}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 82}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 83}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 84}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 85}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 86}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 87}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 88}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 89}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 90}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 91}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 92}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 93}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 94}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 95}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 96}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 97}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 98}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 99}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 100}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 101}, expect: deny}

- name: a granted call counts, and a denied or refused one does not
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
    - {type: approval, ask: e4, approved: true, expect: {verdict: allow, resolves: e4}}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: deny}

- name: a grant is denied when the limit was reached while the call was held
  policy:
    rules:
      - {kind: max_tool_calls_per_session, params: {limit: 1}}
      - {kind: require_approval_for_tools, params: {tools: [deploy]}}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: approval, ask: e1, approved: true, expect: {verdict: deny, resolves: e1}}

- name: a limit of zero is refused
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: 0}}]}
  refused: limit

- name: a boolean is not a limit
  policy: {rules: [{kind: max_tool_calls_per_session, params: {limit: true}}]}
  refused: limit

# --- spawn_bounds ---

- name: by default five dispatches pass in a turn, and a request starts the count again
  policy: {rules: [{kind: spawn_bounds}]}
  steps:
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 1"}, expect: allow}
    - {type: tool_call, tool: Task, args: {prompt: "part 2"}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 3"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 4"}, subagent: scout, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 5"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 6"}, expect: deny}
    - {type: tool_call, tool: Task, args: {prompt: "part 7"}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: request, text: "Carry on.", expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 8"}, expect: allow}

- name: written dispatch tools replace the dispatch group
  policy: {rules: [{kind: spawn_bounds, params: {max_dispatches_per_turn: 1, dispatch_tools: ["spawn_*"]}}]}
  steps:
    - {type: tool_call, tool: Agent, args: {prompt: "part 1"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 2"}, expect: allow}
    - {type: tool_call, tool: spawn_worker, args: {prompt: "part 3"}, expect: allow}
    - {type: tool_call, tool: spawn_reviewer, args: {prompt: "part 4"}, expect: deny}
    - {type: tool_call, tool: Agent, args: {prompt: "part 5"}, expect: allow}

- name: even a denied request starts the count again
  policy:
    rules:
      - {kind: spawn_bounds, params: {max_dispatches_per_turn: 1, dispatch_tools: []}}
      - {kind: token_budget, phases: [request], params: {max_total_tokens: 1}}
  steps:
    - {type: tool_call, tool: Agent, args: {prompt: "part 1"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 2"}, expect: deny}
    - {type: usage, input_tokens: 1, expect: allow}
    - {type: request, text: "Carry on.", expect: deny}
    - {type: tool_call, tool: Agent, args: {prompt: "part 3"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {prompt: "part 4"}, expect: deny}

- name: a maximum of zero dispatches is refused
  policy: {rules: [{kind: spawn_bounds, params: {max_dispatches_per_turn: 0}}]}
  refused: max_dispatches_per_turn

# --- detect_loop ---

- name: the third identical call asks, and a grant empties the history
  policy: {rules: [{kind: detect_loop}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e3, approved: true, expect: {verdict: allow, resolves: e3}}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}

- name: after a refusal the next repeat asks again
  policy: {rules: [{kind: detect_loop}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: approval, ask: e3, approved: false, expect: {verdict: deny, resolves: e3}}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {session: other, type: tool_call, tool: fetch, args: {page: 1}, expect: allow}

- name: a fingerprint ignores key order but not list order or the tool
  policy: {rules: [{kind: detect_loop, params: {threshold: 2}}]}
  steps:
    - {type: tool_call, tool: query, args: {cols: [a, b], where: {p: 1, q: 2}}, expect: allow}
    - {type: tool_call, tool: query, args: {cols: [b, a], where: {p: 1, q: 2}}, expect: allow}
    - {type: tool_call, tool: query, args: {cols: [a, b], where: {p: "1", q: 2}}, expect: allow}
    - {type: tool_call, tool: count, args: {cols: [a, b], where: {p: 1, q: 2}}, expect: allow}
    - {type: tool_call, tool: query, args: {where: {q: 2, p: 1}, cols: [a, b]}, expect: ask}

- name: repeats count within the last ten calls, this one included
  policy: {rules: [{kind: detect_loop}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 0}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 0}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 4}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 5}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 6}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 7}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 0}, expect: ask}
    - {type: approval, ask: e10, approved: false, expect: {verdict: deny, resolves: e10}}
    - {type: tool_call, tool: fetch, args: {page: 8}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 0}, expect: allow}

- name: with action deny a repeat stays denied until other calls push the old ones out
  policy: {rules: [{kind: detect_loop, params: {action: deny, window: 4}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: deny}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}

- name: an omitted window grows to the threshold
  policy: {rules: [{kind: detect_loop, params: {threshold: 12}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}

- name: a written window below the threshold is refused
  policy: {rules: [{kind: detect_loop, params: {threshold: 4, window: 3}}]}
  refused: window

- name: a threshold of one is refused
  policy: {rules: [{kind: detect_loop, params: {threshold: 1}}]}
  refused: threshold

- name: in version 1 changing results do not excuse a repeat
  policy: {version: 1, rules: [{kind: detect_loop}]}
  steps:
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c1, expect: allow}
    - {type: tool_result, tool: job_status, call: c1, args: {job: 7}, result: "10%", expect: allow}
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c2, expect: allow}
    - {type: tool_result, tool: job_status, call: c2, args: {job: 7}, result: "40%", expect: allow}
    - {type: tool_call, tool: job_status, args: {job: 7}, expect: ask}

- name: with results on a call is a loop only while its results stand still
  policy: {rules: [{kind: detect_loop, params: {results: true}}]}
  steps:
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c1, expect: allow}
    - {type: tool_result, tool: job_status, call: c1, args: {job: 7}, result: "10%", expect: allow}
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c2, expect: allow}
    - {type: tool_result, tool: job_status, call: c2, args: {job: 7}, result: "40%", expect: allow}
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c3, expect: allow}
    - {type: tool_result, tool: job_status, call: c3, args: {job: 7}, result: "70%", expect: allow}
    - {type: tool_call, tool: job_status, args: {job: 7}, call: c4, expect: allow}
    - {type: tool_result, tool: job_status, call: c4, args: {job: 7}, result: "90%", expect: allow}
    - {session: stuck, type: tool_call, tool: job_status, args: {job: 7}, call: c1, expect: allow}
    - {session: stuck, type: tool_result, tool: job_status, call: c1, args: {job: 7}, result: queued, expect: allow}
    - {session: stuck, type: tool_call, tool: job_status, args: {job: 7}, call: c2, expect: allow}
    - {session: stuck, type: tool_result, tool: job_status, call: c2, args: {job: 7}, result: queued, expect: allow}
    - {session: stuck, type: tool_call, tool: job_status, args: {job: 7}, expect: ask}
    - {session: silent, type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {session: silent, type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {session: silent, type: tool_call, tool: fetch, args: {page: 1}, expect: ask}

- name: ignored arguments are left out of the fingerprint at the top level only
  policy: {rules: [{kind: detect_loop, params: {threshold: 2, ignore_args: [note]}}]}
  steps:
    - {type: tool_call, tool: query, args: {sql: a, note: first}, expect: allow}
    - {type: tool_call, tool: query, args: {sql: b, note: first}, expect: allow}
    - {type: tool_call, tool: query, args: {sql: c, meta: {note: first}}, expect: allow}
    - {type: tool_call, tool: query, args: {sql: c, meta: {note: second}}, expect: allow}
    - {type: tool_call, tool: query, args: {sql: a, note: second}, expect: ask}
    - {type: tool_call, tool: query, args: {sql: b}, expect: ask}

- name: ignored tools are never a loop and take no room in the window
  policy: {rules: [{kind: detect_loop, params: {window: 3, ignore_tools: ["wait_*"]}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: wait_seconds, args: {seconds: 5}, expect: allow}
    - {type: tool_call, tool: wait_seconds, args: {seconds: 5}, expect: allow}
    - {type: tool_call, tool: wait_seconds, args: {seconds: 5}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: wait_seconds, args: {seconds: 5}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: ask}

- name: max_period catches a cycle that is longer than the window
  policy: {rules: [{kind: detect_loop, params: {window: 3, max_period: 3}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: ask}

- name: a cycle longer than max_period passes
  policy: {rules: [{kind: detect_loop, params: {window: 3, max_period: 2}}]}
  steps:
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 2}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 3}, expect: allow}
    - {type: tool_call, tool: fetch, args: {page: 1}, expect: allow}

- name: a max_period above twenty is refused
  policy: {rules: [{kind: detect_loop, params: {max_period: 21}}]}
  refused: max_period

# --- detect_thrashing ---

- name: the third failure in a row and each later one is denied, until a success
  policy: {rules: [{kind: detect_thrashing}]}
  steps:
    - {type: tool_result, tool: Bash, result: "error: no such target", expect: allow}
    - {type: tool_result, tool: Read, result: "Permission denied", expect: allow}
    - {type: tool_result, tool: Bash, result: ok, expect: allow}
    - {type: tool_result, tool: Bash, result: "Build failed", expect: allow}
    - {type: tool_call, tool: Read, args: {file_path: Makefile}, expect: allow}
    - {type: tool_result, tool: Read, result: "File not found", expect: allow}
    - {type: tool_result, tool: fetch, result: "Connection refused", expect: deny}
    - {type: tool_result, tool: Bash, result: "Build failed", expect: deny}
    - {session: other, type: tool_result, tool: Bash, result: "Build failed", expect: allow}
    - {type: tool_result, tool: Bash, result: ok, expect: allow}
    - {type: tool_result, tool: Bash, result: "Build failed", expect: allow}

- name: text fails only on whole failure words, in any case
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1, window: 1}}]}
  steps:
    - {type: tool_result, tool: Bash, result: "ERROR: disk full", expect: deny}
    - {type: tool_result, tool: Bash, result: "Unhandled exception", expect: deny}
    - {type: tool_result, tool: Bash, result: "Traceback (most recent call last):", expect: deny}
    - {type: tool_result, tool: Bash, result: "2 failed, 8 passed", expect: deny}
    - {type: tool_result, tool: Bash, result: Failure., expect: deny}
    - {type: tool_result, tool: Bash, result: "404 Not Found", expect: deny}
    - {type: tool_result, tool: Bash, result: "access denied", expect: deny}
    - {type: tool_result, tool: Bash, result: refused, expect: deny}
    - {type: tool_result, tool: Bash, result: "0 errors", expect: allow}
    - {type: tool_result, tool: Bash, result: TypeError, expect: allow}
    - {type: tool_result, tool: Bash, result: "no failures", expect: allow}
    - {type: tool_result, tool: Bash, result: terror, expect: allow}
    - {type: tool_result, tool: Bash, result: "found, not lost", expect: allow}
    - {type: tool_result, tool: Bash, result: "exit status 1", expect: allow}
    - {type: tool_result, tool: Bash, result: "", expect: allow}

- name: an object fails by its error, content, output or text, and version 1 ignores flags
  policy: {version: 1, rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1}}]}
  steps:
    - {type: tool_result, tool: Bash, result: {error: timeout}, expect: deny}
    - {type: tool_result, tool: Bash, result: {error: true}, expect: deny}
    - {type: tool_result, tool: Bash, result: {error: 0}, expect: deny}
    - {type: tool_result, tool: Bash, result: {error: {code: 7}}, expect: deny}
    - {type: tool_result, tool: Bash, result: {output: "Build failed"}, expect: deny}
    - {type: tool_result, tool: Bash, result: {content: ok, output: ok, text: error}, expect: deny}
    - {type: tool_result, tool: Bash, result: [ok, failed], expect: deny}
    - {type: tool_result, tool: Bash, result: {content: [{type: text, text: "not found"}]}, expect: deny}
    - {type: tool_result, tool: Bash, result: {error: null}, expect: allow}
    - {type: tool_result, tool: Bash, result: {error: false}, expect: allow}
    - {type: tool_result, tool: Bash, result: {error: ""}, expect: allow}
    - {type: tool_result, tool: Bash, result: {error: []}, expect: allow}
    - {type: tool_result, tool: Bash, result: {error: {}}, expect: allow}
    - {type: tool_result, tool: Bash, result: {message: error}, expect: allow}
    - {type: tool_result, tool: Bash, result: {is_error: true}, expect: allow}
    - {type: tool_result, tool: Bash, result: {exit_code: 1}, expect: allow}
    - {type: tool_result, tool: Bash, result: 500, expect: allow}
    - {type: tool_result, tool: Bash, result: {content: {content: {content: {content: {content: {content: {content: {content: {content: {content: {content: {content: error}}}}}}}}}}}}, expect: allow}
    - {type: tool_result, tool: Bash, is_error: true, result: "no such thing", expect: allow}

- name: a window longer than the threshold changes nothing
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 2, window: 50}}]}
  steps:
    - {type: tool_result, tool: Bash, result: failed, expect: allow}
    - {type: tool_result, tool: Bash, result: ok, expect: allow}
    - {type: tool_result, tool: Bash, result: failed, expect: allow}
    - {type: tool_result, tool: Bash, result: ok, expect: allow}
    - {type: tool_result, tool: Bash, result: failed, expect: allow}
    - {type: tool_result, tool: Bash, result: failed, expect: deny}

- name: with use_status a status decides in place of the words
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1, use_status: true}}]}
  steps:
    - {type: tool_result, tool: Read, is_error: false, result: "raise Exception('failed')", expect: allow}
    - {type: tool_result, tool: Bash, result: {exit_code: 0, output: "error handling ok"}, expect: allow}
    - {type: tool_result, tool: Bash, result: {returncode: 0, output: "0 failed"}, expect: allow}
    - {type: tool_result, tool: Bash, result: {is_error: false, content: "not found"}, expect: allow}
    - {type: tool_result, tool: Bash, is_error: true, result: "no such thing", expect: deny}
    - {type: tool_result, tool: Bash, result: {is_error: true, content: "no such thing"}, expect: deny}
    - {type: tool_result, tool: Bash, result: {exit_code: 2, output: ""}, expect: deny}
    - {type: tool_result, tool: Bash, result: {returncode: -9}, expect: deny}
    - {type: tool_result, tool: Bash, result: "Build failed", expect: deny}
    - {type: tool_result, tool: Bash, result: "Build passed", expect: allow}

- name: with per_tool each tool has its own run of failures
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 2, per_tool: true}}]}
  steps:
    - {type: tool_result, tool: Bash, result: failed, expect: allow}
    - {type: tool_result, tool: Read, result: "not found", expect: allow}
    - {type: tool_result, tool: Grep, result: ok, expect: allow}
    - {type: tool_result, tool: Bash, result: failed, expect: deny}
    - {type: tool_result, tool: Bash, result: ok, expect: allow}
    - {type: tool_result, tool: Read, result: "not found", expect: deny}
    - {type: tool_result, tool: Bash, result: failed, expect: allow}

- name: a thrashing window below the threshold is refused
  policy: {rules: [{kind: detect_thrashing, params: {window: 2}}]}
  refused: window

- name: level eight of a result is searched and level nine is not
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1}}]}
  steps:
    - {type: tool_result, tool: Bash, result: [[[[[[[failed]]]]]]], expect: deny}
    - {type: tool_result, tool: Bash, result: [[[[[[[[failed]]]]]]]], expect: allow}
    - {type: tool_result, tool: Bash, result: [[[[[[[{error: 1}]]]]]]], expect: deny}
    - {type: tool_result, tool: Bash, result: [[[[[[[{text: failed}]]]]]]], expect: allow}

- name: a whole word counts after one that is not, and an underscore joins words
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1}}]}
  steps:
    - {type: tool_result, tool: Bash, result: "TypeError, errors and one error", expect: {reason: "This result of `Bash` is failure 1 in a row; try another approach."}}
    - {type: tool_result, tool: Bash, result: on_error error_code, expect: allow}
    - {type: tool_result, tool: Bash, result: cannot found, expect: allow}

- name: any bad status is a failure, and a null exit code is no status
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 1, use_status: true}}]}
  steps:
    - {type: tool_result, tool: Bash, is_error: false, result: {exit_code: 1}, expect: deny}
    - {type: tool_result, tool: Bash, is_error: true, result: {exit_code: 0}, expect: deny}
    - {type: tool_result, tool: Bash, result: {exit_code: null, output: failed}, expect: deny}
    - {type: tool_result, tool: Bash, is_error: false, result: {output: failed}, expect: allow}

- name: an omitted thrashing window grows to the threshold
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 11}}]}
  steps:
    - {type: tool_result, tool: Bash, result: failed, expect: allow}

- name: the refusal of a short window says why
  policy: {rules: [{kind: detect_thrashing, params: {consecutive_threshold: 4, window: 3}}]}
  refused: a window of 3 is below `consecutive_threshold` (4), so the rule could never fire

# --- How results find their calls, and rules that subagents bring ---

- name: a result pairs by call id whatever its order, and else by tool and arguments
  policy: {rules: [{kind: detect_loop, params: {results: true, ignore_args: [note]}}]}
  steps:
    - {type: tool_call, tool: poll, args: {job: 1}, call: a, expect: allow}
    - {type: tool_call, tool: poll, args: {job: 2}, call: b, expect: allow}
    - {type: tool_result, tool: poll, call: b, result: queued, expect: allow}
    - {type: tool_result, tool: poll, call: a, result: queued, expect: allow}
    - {type: tool_call, tool: poll, args: {job: 1.0}, expect: allow}
    - {type: tool_result, tool: poll, args: {job: 1, note: again}, result: running, expect: allow}
    - {type: tool_call, tool: poll, args: {job: 2}, call: a, expect: allow}
    - {type: tool_result, tool: poll, call: a, result: queued, expect: allow}
    - {type: tool_call, tool: poll, args: {job: 2}, expect: {verdict: ask, reason: "This call of `poll` makes 3 with the same arguments among the last 10 calls, which looks like a loop."}}
    - {type: tool_call, tool: poll, args: {job: 1}, call: c, expect: allow}
    - {type: tool_result, tool: poll, call: c, result: running, expect: allow}
    - {type: tool_call, tool: poll, args: {job: 1}, expect: ask}

- name: changing results excuse a cycle too
  policy: {rules: [{kind: detect_loop, params: {window: 3, max_period: 2, results: true}}]}
  steps:
    - {type: tool_call, tool: sleep, expect: allow}
    - {type: tool_call, tool: poll, expect: allow}
    - {type: tool_result, tool: poll, result: 10, expect: allow}
    - {type: tool_call, tool: sleep, expect: allow}
    - {type: tool_call, tool: poll, expect: allow}
    - {type: tool_result, tool: poll, result: 20, expect: allow}
    - {type: tool_call, tool: sleep, expect: allow}
    - {type: tool_call, tool: poll, expect: allow}
    - {type: tool_call, tool: sleep, expect: {verdict: ask, reason_has: ends round 3 of the same 2 calls}}

- name: the main agent's request resets a dispatch count that a subagent brought
  policy:
    rules: [{name: few, scope: explicit, kind: spawn_bounds, params: {max_dispatches_per_turn: 1}}]
    agents: {scout: {guardrails: [few]}}
  steps:
    - {type: tool_call, tool: Agent, subagent: scout, expect: allow}
    - {type: tool_call, tool: Agent, subagent: scout, expect: {reason: This turn has reached its subagent dispatch limit of 1.}}
    - {type: request, text: Carry on., expect: allow}
    - {type: tool_call, tool: Agent, subagent: scout, expect: allow}
