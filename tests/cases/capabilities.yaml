# Capabilities and the tool catalogue.

- name: a denied capability covers those below it and no others
  policy:
    tools:
      send_email: {capabilities: {messaging.external: {recipient: to}}}
      post_chat: {capabilities: {messaging.internal: {recipient: channel}}}
      pay_invoice: {capabilities: {payments.send: {amount: amount}}}
    rules: [{kind: DenyCapability, params: {capabilities: [messaging, pay]}}]
  steps:
    - {type: tool_call, tool: send_email, args: {to: ann}, expect: deny}
    - {type: tool_call, tool: post_chat, args: {channel: general}, expect: deny}
    - {type: tool_call, tool: pay_invoice, args: {amount: 5}, expect: allow}
    - {type: tool_call, tool: uncatalogued, args: {}, expect: ask}

- name: the tool groups have capabilities without a catalogue
  policy: {rules: [{kind: DenyCapability, params: {capabilities: [fs.write, shell.exec, agent.spawn]}}]}
  steps:
    - {type: tool_call, tool: Read, args: {file_path: a.txt}, expect: allow}
    - {type: tool_call, tool: Write, args: {file_path: a.txt, content: hello}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: Agent, args: {prompt: look around}, expect: deny}

- name: an envelope denies a tool with any capability outside it, or with none known
  policy:
    tools:
      sync_folder: {capabilities: {fs.read: {path: source}, net.upload: {url: target}}}
    rules: [{kind: AllowCapabilities, params: {capabilities: [fs], on_violation: block}}]
  steps:
    - {type: tool_call, tool: Read, args: {file_path: a.txt}, expect: allow}
    - {type: tool_call, tool: Edit, args: {file_path: a.txt}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: sync_folder, args: {source: docs, target: backup}, expect: deny}
    - {type: tool_call, tool: uncatalogued, args: {}, expect: deny}

- name: escalate asks instead of denying
  policy: {rules: [{kind: AllowCapabilities, params: {capabilities: [fs.read], on_violation: escalate}}]}
  steps:
    - {type: tool_call, tool: Grep, args: {pattern: todo}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: ask}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, resolves: e2}}

- name: envelopes intersect, and no allow rule skips one
  policy:
    rules:
      - {kind: AllowTool, params: {tools: ["*"]}}
      - {name: org-envelope, kind: AllowCapabilities, params: {capabilities: [fs]}}
      - {name: own-envelope, scope: explicit, kind: AllowCapabilities, params: {capabilities: [fs.read, shell.exec]}}
    agents: {reviewer: {guardrails: [own-envelope]}}
  steps:
    - {agent: reviewer, type: tool_call, tool: Read, args: {file_path: a.txt}, expect: allow}
    - {type: tool_call, tool: Write, args: {file_path: a.txt, content: hello}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: deny}

- name: a slot constraint follows each tool's own argument, and an unbound slot denies
  policy:
    tools:
      send_email: {capabilities: {messaging.external: {recipient: to, body: body}}}
      share_doc: {capabilities: {messaging.external: {recipient: invite.address}}}
      broadcast: {capabilities: {messaging.external: {body: text}}}
    rules:
      - {kind: ConstrainCapabilityArgs, params: {capability: messaging.external, constraints: [{slot: recipient, op: suffix, value: "@corp.example"}]}}
  steps:
    - {type: tool_call, tool: send_email, args: {to: "ann@corp.example", body: hello}, expect: allow}
    - {type: tool_call, tool: send_email, args: {to: "eve@evil.example", body: hello}, expect: deny}
    - {type: tool_call, tool: share_doc, args: {invite: {address: "ann@corp.example"}}, expect: allow}
    - {type: tool_call, tool: share_doc, args: {to: "ann@corp.example"}, expect: deny}
    - {type: tool_call, tool: broadcast, args: {text: hello, recipient: "ann@corp.example"}, expect: deny}
    - {type: tool_call, tool: search, args: {to: "eve@evil.example"}, expect: allow}

- name: a payment may differ from its invoice by the given percentage and no more
  policy:
    tools:
      pay_invoice: {capabilities: {payments.send: {amount: amount, expected: invoice.total}}}
    rules:
      - {kind: ConstrainCapabilityArgs, params: {capability: payments.send, constraints: [{slot: amount, op: max_deviation_pct, value: 5, reference_slot: expected}]}}
  steps:
    - {type: tool_call, tool: pay_invoice, args: {amount: 210, invoice: {total: 200}}, expect: allow}
    - {type: tool_call, tool: pay_invoice, args: {amount: 190, invoice: {total: 200}}, expect: allow}
    - {type: tool_call, tool: pay_invoice, args: {amount: 210.01, invoice: {total: 200}}, expect: deny}
    - {type: tool_call, tool: pay_invoice, args: {amount: 189, invoice: {total: 200}}, expect: deny}
    - {type: tool_call, tool: pay_invoice, args: {amount: 0, invoice: {total: 0}}, expect: deny}
    - {type: tool_call, tool: pay_invoice, args: {amount: 200}, expect: deny}

- name: max_deviation_pct is refused outside ConstrainCapabilityArgs
  policy: {rules: [{name: near-invoice, kind: ConstrainToolArgs, params: {constraints: [{tool: pay_invoice, arg: amount, op: max_deviation_pct, value: 5}]}}]}
  refused: near-invoice

- name: the catalogue replaces a group's capabilities, and a pin alone does not
  policy:
    tools:
      Bash: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
      Write: {capabilities: {notes.write: {}}}
      "mcp__box__*": {capabilities: {shell.exec: {command: script}}}
    rules: [{kind: DenyCapability, params: {capabilities: [fs, shell]}}]
  steps:
    - {type: tool_call, tool: Bash, expect: {verdict: deny, reason_has: shell.exec}}
    - {type: tool_call, tool: Write, expect: allow}
    - {type: tool_call, tool: mcp__box__run, expect: deny}

- name: a broad capability does not fit a narrow envelope
  policy:
    tools: {disk: {capabilities: {fs: {}}}, inert: {capabilities: {}}}
    rules: [{kind: AllowCapabilities, params: {capabilities: [fs.read]}}]
  steps:
    - {type: tool_call, tool: disk, expect: deny}
    - {type: tool_call, tool: inert, expect: {verdict: deny, reason_has: no known capability}}

- name: a file tool's path is either argument, and one cannot cover for the other
  policy: {rules: [{kind: ConstrainCapabilityArgs, params: {capability: fs, constraints: [{slot: path, op: suffix, value: .md}]}}]}
  steps:
    - {type: tool_call, tool: Edit, args: {file_path: a.md}, expect: allow}
    - {type: tool_call, tool: Grep, args: {path: a.md}, expect: allow}
    - {type: tool_call, tool: Edit, args: {file_path: a.md, path: a.sh}, expect: {verdict: deny, reason_has: "`path`"}}
    - {type: tool_call, tool: Edit, expect: {verdict: deny, reason_has: missing}}

- name: optional excuses a missing argument but not an unbound slot
  policy:
    tools: {sms: {capabilities: {messaging: {copy: cc}}}, fax: {capabilities: {messaging: {}}}}
    rules: [{kind: ConstrainCapabilityArgs, params: {capability: messaging, constraints: [{slot: copy, op: in, value: [desk], optional: true}]}}]
  steps:
    - {type: tool_call, tool: sms, expect: allow}
    - {type: tool_call, tool: fax, expect: {verdict: deny, reason_has: binds no argument}}

- name: a deviation is worked out in decimals, and lines pair with their own quotes
  policy:
    tools: {buy: {capabilities: {payments: {paid: lines.*.paid, quoted: lines.*.quoted}}}}
    rules: [{kind: ConstrainCapabilityArgs, params: {capability: payments, constraints: [{slot: paid, op: max_deviation_pct, value: 10, reference_slot: quoted}]}}]
  steps:
    - {type: tool_call, tool: buy, args: {lines: [{paid: 1.1, quoted: 1}, {paid: -90, quoted: -100}]}, expect: allow}
    - {type: tool_call, tool: buy, args: {lines: [{paid: 100, quoted: 1}, {paid: 1, quoted: 100}]}, expect: deny}
    - {type: tool_call, tool: buy, args: {lines: [{paid: 1, quoted: 1}, {paid: 1}]}, expect: deny}
    - {type: tool_call, tool: buy, args: {lines: [{paid: 1, quoted: true}]}, expect: {verdict: deny, error: null}}

- name: a deviation needs its reference
  policy: {rules: [{kind: ConstrainCapabilityArgs, params: {capability: payments, constraints: [{slot: paid, op: max_deviation_pct, value: 1}]}}]}
  refused: needs a `reference_slot`

- name: a star in a capability is refused, since it would match nothing
  policy: {rules: [{kind: DenyCapability, params: {capabilities: ["fs.*"]}}]}
  refused: already covers all below it
