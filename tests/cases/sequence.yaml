# BlockToolSequence.

- name: the guarded tool is blocked at any time after its predecessor
  policy: {rules: [{kind: BlockToolSequence, params: {tools: ["read_secret*", send_email]}}]}
  steps:
    - {type: tool_call, tool: send_email, args: {}, expect: allow}
    - {type: tool_call, tool: read_secrets, args: {}, subagent: scout, expect: allow}
    - {type: tool_call, tool: send_email, args: {}, expect: deny}
    - {type: request, text: a new turn, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: send_email, args: {}, expect: deny}
    - {session: other, type: tool_call, tool: send_email, args: {}, expect: allow}

- name: ordered predecessors must come in order, with anything between
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [dump, zip, upload], mode: ordered, freshness: any, action: deny}}]}
  steps:
    - {type: tool_call, tool: zip, args: {}, expect: allow}
    - {type: tool_call, tool: dump, args: {}, expect: allow}
    - {type: tool_call, tool: upload, args: {}, expect: allow}
    - {type: tool_call, tool: zip, args: {}, expect: allow}
    - {type: tool_call, tool: upload, args: {}, expect: deny}

- name: strict predecessors must be adjacent, and their match never wears off
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [dump, zip, upload], mode: strict}}]}
  steps:
    - {type: tool_call, tool: dump, args: {}, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: zip, args: {}, expect: allow}
    - {type: tool_call, tool: upload, args: {}, expect: allow}
    - {type: tool_call, tool: dump, args: {}, expect: allow}
    - {type: tool_call, tool: zip, args: {}, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: upload, args: {}, expect: deny}

- name: an immediate match must end with the last allowed call
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [download, exec], freshness: immediate}}]}
  steps:
    - {type: tool_call, tool: download, args: {}, expect: allow}
    - {type: tool_call, tool: exec, args: {}, expect: deny}
    - {type: tool_call, tool: exec, args: {}, expect: deny}
    - {type: tool_call, tool: scan, args: {}, expect: allow}
    - {type: tool_call, tool: exec, args: {}, expect: allow}

- name: a gate blocks the guarded tool until its predecessor has run
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [run_tests, deploy], require: true}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {}, expect: deny}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: run_tests, args: {}, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: deploy, args: {}, expect: allow}
    - {type: tool_call, tool: deploy, args: {}, expect: allow}

- name: an immediate gate opens for one call
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [approve, exec], require: true, freshness: immediate}}]}
  steps:
    - {type: tool_call, tool: approve, args: {}, expect: allow}
    - {type: tool_call, tool: exec, args: {}, expect: allow}
    - {type: tool_call, tool: exec, args: {}, expect: deny}
    - {type: tool_call, tool: approve, args: {}, expect: allow}
    - {type: tool_call, tool: search, args: {}, expect: allow}
    - {type: tool_call, tool: exec, args: {}, expect: deny}

- name: a predecessor counts once it is granted, and the action may be ask
  policy:
    rules:
      - {kind: require_approval_for_tools, params: {tools: [read_secrets]}}
      - {kind: BlockToolSequence, params: {tools: [read_secrets, send_email], action: ask}}
  steps:
    - {type: tool_call, tool: read_secrets, args: {}, expect: ask}
    - {type: tool_call, tool: send_email, args: {}, expect: allow}
    - {type: approval, ask: e1, approved: true, expect: allow}
    - {type: tool_call, tool: send_email, args: {}, expect: ask}
    - {type: approval, ask: e4, approved: true, expect: {verdict: allow, resolves: e4}}
    - {type: tool_call, tool: send_email, args: {}, expect: ask}

- name: a sequence of one tool is refused
  policy: {rules: [{kind: BlockToolSequence, params: {tools: [send_email]}}]}
  refused: tools

- name: a sequence that one subagent brings sees the calls of everyone
  policy:
    rules: [{name: no-leak, scope: explicit, kind: BlockToolSequence, params: {tools: [dump, zip, upload], mode: strict}}]
    agents: {scout: {guardrails: [no-leak]}}
  steps:
    - {type: tool_call, tool: upload, subagent: scout, expect: allow}
    - {type: tool_call, tool: dump, expect: allow}
    - {type: tool_call, tool: zip, expect: allow}
    - {type: tool_call, tool: upload, subagent: scout, expect: {reason: "The tool `upload` may not run after `dump`, directly followed by `zip`."}}

- name: a gate's reason says what must come first, and stays short
  policy:
    rules:
      - {name: short, kind: BlockToolSequence, params: {tools: [approve, exec], require: true, freshness: immediate}}
      - {name: long, kind: BlockToolSequence, params: {tools: [a, b, c, d, e, f, g, deploy], require: true, action: ask}}
  steps:
    - {type: tool_call, tool: exec, expect: {reason: The tool `exec` may only run straight after `approve`.}}
    - {type: tool_call, tool: deploy, expect: {reason: "The tool `deploy` needs approval unless it comes after `a`, then `b`, then `c`, then `d`, then 2 more, then `g`."}}
