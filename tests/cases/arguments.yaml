# Tool names, arguments and subjects. Capabilities are in capabilities.yaml.

- name: BlockTool matches whole names in their case, and AllowTool alone blocks nothing
  policy:
    rules:
      - {kind: BlockTool, params: {tools: [Bash, "mcp__github__*"], reason: That tool is switched off.}}
      - {kind: AllowTool, params: {tools: [search]}}
  steps:
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: {verdict: deny, reason: That tool is switched off.}}
    - {type: tool_call, tool: mcp__github__create_issue, args: {}, expect: deny}
    - {type: tool_call, tool: bash, args: {command: ls}, expect: allow}
    - {type: tool_call, tool: BashOutput, args: {}, expect: allow}

- name: match must cover the whole string, and every element of a list
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{tool: send_email, arg: to, op: match, value: '[a-z]+@corp\.example'}]}}]}
  steps:
    - {type: tool_call, tool: send_email, args: {to: "ann@corp.example"}, expect: allow}
    - {type: tool_call, tool: send_email, args: {to: "ann@corp.example.evil.example"}, expect: deny}
    - {type: tool_call, tool: send_email, args: {to: ["ann@corp.example", "bob@corp.example"]}, expect: allow}
    - {type: tool_call, tool: send_email, args: {to: ["ann@corp.example", "eve@evil.example"]}, expect: deny}
    - {type: tool_call, tool: search, args: {to: anyone}, expect: allow}

- name: in compares values with their types
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{tool: scale, arg: replicas, op: in, value: [1, 2, auto]}]}}]}
  steps:
    - {type: tool_call, tool: scale, args: {replicas: 1}, expect: allow}
    - {type: tool_call, tool: scale, args: {replicas: auto}, expect: allow}
    - {type: tool_call, tool: scale, args: {replicas: 3}, expect: deny}
    - {type: tool_call, tool: scale, args: {replicas: true}, expect: deny}
    - {type: tool_call, tool: scale, args: {replicas: "1"}, expect: deny}

- name: every constraint on a tool must hold, and only an optional argument may be missing
  policy:
    rules:
      - kind: ConstrainToolArgs
        params:
          constraints:
            - {tool: export, arg: target.path, op: prefix, value: reports/}
            - {tool: export, arg: name, op: suffix, value: .csv, optional: true}
  steps:
    - {type: tool_call, tool: export, args: {target: {path: reports/q1}, name: sales.csv}, expect: allow}
    - {type: tool_call, tool: export, args: {target: {path: reports/q1}}, expect: allow}
    - {type: tool_call, tool: export, args: {target: {path: reports/q1}, name: sales.csv.exe}, expect: deny}
    - {type: tool_call, tool: export, args: {target: {path: reports/q1}, name: 7}, expect: deny}
    - {type: tool_call, tool: export, args: {target: {path: tmp/reports/q1}}, expect: deny}
    - {type: tool_call, tool: export, args: {name: sales.csv}, expect: deny}

- name: range includes both ends, and a star checks every element
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{tool: order, arg: "items.*.quantity", op: range, value: [1, 10]}]}}]}
  steps:
    - {type: tool_call, tool: order, args: {items: [{quantity: 1}, {quantity: 10}]}, expect: allow}
    - {type: tool_call, tool: order, args: {items: [{quantity: 1}, {quantity: 10.5}]}, expect: deny}
    - {type: tool_call, tool: order, args: {items: [{quantity: 0}]}, expect: deny}
    - {type: tool_call, tool: order, args: {items: [{quantity: "5"}]}, expect: deny}

- name: within_days is measured from the decision clock, and the past holds
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{tool: book, arg: start, op: within_days, value: 7}]}}]}
  steps:
    - {type: tool_call, tool: book, args: {start: "2026-03-08T10:00:00Z"}, time: "2026-03-01T10:00:00Z", expect: allow}
    - {type: tool_call, tool: book, args: {start: "2026-03-08T10:00:01Z"}, time: "2026-03-01T10:00:00Z", expect: deny}
    - {type: tool_call, tool: book, args: {start: "2026-03-07"}, time: "2026-03-01T10:00:00Z", expect: allow}
    - {type: tool_call, tool: book, args: {start: "2026-03-09"}, time: "2026-03-01T10:00:00Z", expect: deny}
    - {type: tool_call, tool: book, args: {start: "2019-05-01"}, time: "2026-03-01T10:00:00Z", expect: allow}
    - {type: tool_call, tool: book, args: {start: next week}, time: "2026-03-01T10:00:00Z", expect: deny}

- name: a matcher searches its argument, or every string when it names none
  policy:
    rules:
      - kind: BlockToolArgMatch
        params:
          matchers:
            - {tool: "sql_*", arg: query, pattern: '(?i)drop\s+table'}
            - {pattern: TOP-SECRET}
  steps:
    - {type: tool_call, tool: sql_run, args: {query: "select 1; Drop  Table users"}, expect: deny}
    - {type: tool_call, tool: sql_run, args: {query: select 1, note: never drop table}, expect: allow}
    - {type: tool_call, tool: search, args: {query: how to drop table}, expect: allow}
    - {type: tool_call, tool: post, args: {blocks: [{lines: [hello, this is TOP-SECRET stuff]}]}, expect: deny}

- name: a pattern that is not linear-time is refused
  policy: {rules: [{name: doubled-word, kind: BlockToolArgMatch, params: {matchers: [{pattern: '(\w+) \1'}]}}]}
  refused: doubled-word

- name: RedactToolArg replaces each match and leaves the rest alone
  policy: {rules: [{kind: RedactToolArg, params: {tool: post, arg: body, pattern: 'EMP-\d{4}'}}]}
  steps:
    - {type: tool_call, tool: post, args: {title: EMP-1000, body: EMP-1234 and EMP-5678, pinned: true}, expect: {verdict: allow, obligations: {args: {title: EMP-1000, body: "[REDACTED] and [REDACTED]", pinned: true}}}}
    - {type: tool_call, tool: post, args: {body: nobody}, expect: {verdict: allow, obligations: null, hits: null}}
    - {type: tool_call, tool: search, args: {body: EMP-1234}, expect: {verdict: allow, obligations: null}}

- name: RedactToolArg takes matchers, and its replacement is literal
  policy: {rules: [{kind: RedactToolArg, params: {matchers: [{pattern: 'EMP-(\d{4})'}], replacement: '<\1>'}}]}
  steps:
    - {type: tool_call, tool: post, args: {rows: [{who: EMP-1234}, {who: nobody}], count: 2}, expect: {verdict: allow, obligations: {args: {rows: [{who: '<\1>'}, {who: nobody}], count: 2}}}}

- name: a restricted tool needs a matching principal, or a matching named field
  policy: {rules: [{kind: RestrictToolToSubject, params: {tools: [refund], subjects: ["finance-*", "agent:billing", "api_key:ledger", "user:root"]}}]}
  steps:
    - {session: a, user: finance-ann, type: tool_call, tool: refund, args: {}, expect: allow}
    - {session: b, api_key: finance-batch, type: tool_call, tool: refund, args: {}, expect: allow}
    - {session: c, user: bob, agent: finance-bot, type: tool_call, tool: refund, args: {}, expect: deny}
    - {session: c, type: tool_call, tool: search, args: {}, expect: allow}
    - {session: d, user: bob, agent: billing, type: tool_call, tool: refund, args: {}, expect: allow}
    - {session: e, user: bob, api_key: ledger, type: tool_call, tool: refund, args: {}, expect: allow}
    - {session: f, user: root, type: tool_call, tool: refund, args: {}, expect: allow}
    - {session: g, agent: root, type: tool_call, tool: refund, args: {}, expect: deny}
    - {session: h, type: tool_call, tool: refund, args: {}, expect: deny}

- name: an outlier is denied once the baseline has min_samples calls
  policy: {rules: [{kind: ToolArgOutlier, params: {tools: [refund], min_samples: 10, action: deny}}]}
  steps:
    - {agent: support, type: tool_call, tool: refund, args: {amount: 21}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 22}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 23}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 24}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 25}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 26}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 27}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 28}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 29}, expect: allow}
    - {agent: support, type: tool_call, tool: refund, args: {amount: 30}, expect: allow}
    - {type: tool_call, tool: refund, args: {amount: 90000000}, expect: deny}
    - {type: tool_call, tool: refund, args: {amount: 25}, expect: allow}
    - {session: b, agent: support, type: tool_call, tool: refund, args: {amount: 90000000}, expect: deny}
    - {session: c, agent: newcomer, type: tool_call, tool: refund, args: {amount: 90000000}, expect: allow}

- name: a new argument, a new value among few and a far longer string are outliers
  policy: {rules: [{kind: ToolArgOutlier, params: {min_samples: 20, action: ask}}]}
  steps:
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 101 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 102 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 103 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 104 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 105 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 106 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 107 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 108 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 109 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 110 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 111 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 112 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 113 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 114 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 115 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 116 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 117 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 118 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: returns, text: ticket 119 is closed}, expect: allow}
    - {agent: support, type: tool_call, tool: note, args: {queue: billing, text: ticket 120 is closed}, expect: allow}
    - {type: tool_call, tool: note, args: {queue: billing, text: ticket 121 is closed}, expect: allow}
    - {type: tool_call, tool: note, args: {queue: billing, text: ticket 122 is closed, forward_to: elsewhere}, expect: ask}
    - {type: tool_call, tool: note, args: {queue: payroll, text: ticket 123 is closed}, expect: ask}
    - {type: tool_call, tool: note, args: {queue: billing, text: "lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet lorem ipsum dolor sit amet"}, expect: ask}

- name: a sensitivity of the wrong type is refused
  policy: {rules: [{kind: ToolArgOutlier, params: {sensitivity: [1, 2]}}]}
  refused: sensitivity

- name: null and a star over nothing are missing, and a path through text is the wrong type
  policy:
    rules:
      - kind: ConstrainToolArgs
        params:
          constraints:
            - {tool: strict, arg: rows.*.n, op: range, value: [0, 5]}
            - {tool: lenient, arg: rows.*.n, op: range, value: [0, 5], optional: true}
  steps:
    - {type: tool_call, tool: strict, args: {rows: []}, expect: {verdict: deny, reason_has: is missing}}
    - {type: tool_call, tool: strict, args: {rows: [{n: 1}, {n: null}]}, expect: deny}
    - {type: tool_call, tool: strict, args: {rows: {a: {n: 1}, b: {n: 5}}}, expect: allow}
    - {type: tool_call, tool: lenient, args: {rows: []}, expect: allow}
    - {type: tool_call, tool: lenient, args: {rows: [{n: 1}, {}]}, expect: allow}
    - {type: tool_call, tool: lenient, args: {rows: '[{"n": 9}]'}, expect: deny}
    - {type: tool_call, tool: lenient, args: {rows: [{n: true}]}, expect: deny}

- name: a trailing newline does not get past match
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{arg: env, op: match, value: "dev|test"}]}}]}
  steps:
    - {type: tool_call, tool: t, args: {env: test}, expect: allow}
    - {type: tool_call, tool: t, args: {env: "test\n"}, expect: deny}
    - {type: tool_call, tool: t, args: {env: devastate}, expect: deny}

- name: in takes 2.0 for 2, and spreads over a list
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{arg: v, op: in, value: [2, false, {a: 1}]}]}}]}
  steps:
    - {type: tool_call, tool: t, args: {v: [2.0, false, {a: 1}]}, expect: allow}
    - {type: tool_call, tool: t, args: {v: [2, 0]}, expect: deny}
    - {type: tool_call, tool: t, args: {v: {a: true}}, expect: deny}

- name: within_days minds the offset, and takes neither a local time nor a list
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{arg: at, op: within_days, value: 0.5}]}}]}
  steps:
    - {type: tool_call, tool: t, args: {at: "2026-01-01T14:00:00+02:00"}, expect: allow}
    - {type: tool_call, tool: t, args: {at: "2026-01-01T11:00:00-02:00"}, expect: deny}
    - {type: tool_call, tool: t, args: {at: "2026-01-01T01:00:00"}, expect: deny}
    - {type: tool_call, tool: t, args: {at: ["2026-01-01"]}, expect: deny}

- name: a range that holds no number is refused
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{arg: n, op: range, value: [5, 1]}]}}]}
  refused: the lowest number comes first

- name: a value that does not suit its operator is refused
  policy: {rules: [{kind: ConstrainToolArgs, params: {constraints: [{arg: n, op: in, value: dev}]}}]}
  refused: a list of one or more values

- name: a path with an empty step is refused
  policy: {rules: [{kind: BlockToolArgMatch, params: {matchers: [{arg: a..b, pattern: x}]}}]}
  refused: a dotted path

- name: sending an argument as another type does not hide it from a matcher
  policy: {rules: [{kind: BlockToolArgMatch, params: {matchers: [{arg: host.port, pattern: '\b22\b'}]}}]}
  steps:
    - {type: tool_call, tool: t, args: {host: {port: 22}}, expect: deny}
    - {type: tool_call, tool: t, args: {host: {port: [80, {to: "22"}]}}, expect: deny}
    - {type: tool_call, tool: t, args: {host: '{"port": 22}'}, expect: deny}
    - {type: tool_call, tool: t, args: {host: {port: 80, retries: 22}}, expect: allow}

- name: redactions apply in order and leave empty matches alone
  policy: {rules: [{kind: RedactToolArg, params: {replacement: "#", matchers: [{arg: rows.*, pattern: '\d*'}, {pattern: "#-#"}]}}]}
  steps:
    - {type: tool_call, tool: t, args: {rows: [é 12-34, none, 7], n: 7}, expect: {obligations: {args: {rows: ["é #", none, "#"], n: 7}}}}

- name: a redaction needs a pattern
  policy: {rules: [{kind: RedactToolArg, params: {tool: post}}]}
  refused: "`pattern` or `matchers` is required"

- name: a redaction takes one form or the other
  policy: {rules: [{kind: RedactToolArg, params: {tool: post, matchers: [{pattern: x}]}}]}
  refused: give either

- name: a subject cannot pose as another field, and a star needs a name
  policy: {rules: [{kind: RestrictToolToSubject, params: {subjects: ["agent:billing", "api_key:*", "team:ops"]}}]}
  steps:
    - {session: a, user: "agent:billing", type: tool_call, tool: t, expect: deny}
    - {session: b, user: "team:ops", type: tool_call, tool: t, expect: allow}
    - {session: c, user: ann, api_key: any, type: tool_call, tool: t, expect: allow}

- name: each workspace and tool has its own baseline, and a grant widens it
  policy: {rules: [{kind: ToolArgOutlier, params: {min_samples: 2, action: ask}}]}
  steps:
    - {workspace: shop, type: tool_call, tool: order, args: {items: [{count: 2}]}, expect: allow}
    - {type: tool_call, tool: order, args: {items: [{count: 3}]}, expect: {verdict: allow, facts: {}}}
    - {type: tool_call, tool: order, args: {items: [{count: 3}, {count: 900}]}, expect: {verdict: ask, reason_has: items.*.count}}
    - {type: tool_call, tool: quote, args: {items: [{count: 900}]}, expect: allow}
    - {session: b, workspace: lab, type: tool_call, tool: order, args: {items: [{count: 900}]}, expect: allow}
    - {type: approval, ask: e3, approved: true, expect: allow}
    - {type: tool_call, tool: order, args: {items: [{count: 900}]}, expect: allow}

- name: a first negative number and a far longer list are outliers
  policy: {rules: [{kind: ToolArgOutlier, params: {min_samples: 2, action: deny}}]}
  steps:
    - {type: tool_call, tool: t, args: {n: 5, to: [a]}, expect: allow}
    - {type: tool_call, tool: t, args: {n: 6, to: [a]}, expect: allow}
    - {type: tool_call, tool: t, args: {n: -5, to: [a]}, expect: {verdict: deny, reason_has: negative number}}
    - {type: tool_call, tool: t, args: {n: 5, to: [a, a, a, a, a, a, a, a, a, a, a, a]}, expect: {verdict: deny, reason_has: far longer}}
    - {type: tool_call, tool: t, args: {n: 5}, expect: allow}

- name: a sensitivity above 1 is refused
  policy: {rules: [{kind: ToolArgOutlier, params: {sensitivity: 1.5}}]}
  refused: sensitivity
