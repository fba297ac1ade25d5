# Tool access by name and by group, skills and subagent purposes.

# --- require_approval_for_tools ---

- name: a listed tool asks, and the answer settles that one call
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy, "pay_*"]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: {verdict: ask, reason_has: deploy}}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}
    - {type: approval, ask: e3, approved: false, expect: {verdict: deny, resolves: e3}}
    - {type: tool_call, tool: pay_invoice, args: {amount: 20}, expect: {verdict: ask, reason_has: pay_invoice}}
    - {type: tool_call, tool: get_invoice, args: {number: 7}, expect: {verdict: allow, hits: null, reason: null}}
    - {type: tool_result, tool: deploy, result: done, expect: allow}

- name: a repeat of a held call joins its ask, and the ask is answered once
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: [deploy]}}]}
  steps:
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: {verdict: ask, joins: e1}}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1, releases: e2}}
    - {type: approval, ask: e1, approved: true, expect: deny}
    - {type: tool_call, tool: deploy, args: {env: prod}, expect: ask}

- name: a deny outranks an ask whatever the order of the rules
  policy:
    rules:
      - {kind: require_approval_for_tools, params: {tools: ["db_*"]}}
      - {kind: block_tools, params: {tools: [db_drop], reason: "Tables are never dropped."}}
  steps:
    - {type: tool_call, tool: db_query, args: {}, expect: ask}
    - {type: tool_call, tool: db_drop, args: {}, expect: {verdict: deny, reason: "Tables are never dropped."}}
    - {type: tool_call, tool: fetch, args: {}, expect: allow}

- name: an approval rule needs at least one pattern
  policy: {rules: [{kind: require_approval_for_tools, params: {tools: []}}]}
  refused: tools

# --- block_tools and the pattern language ---

- name: a pattern matches the whole name, and case matters
  policy: {rules: [{kind: block_tools, params: {tools: [send_email]}}]}
  steps:
    - {type: tool_call, tool: send_email, args: {}, expect: {verdict: deny, reason_has: send_email}}
    - {type: tool_call, tool: send_emails, args: {}, expect: allow}
    - {type: tool_call, tool: resend_email, args: {}, expect: allow}
    - {type: tool_call, tool: Send_Email, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__mail__send_email, args: {}, expect: allow}

- name: a star stands for any run of characters, and nothing else is special
  policy: {rules: [{kind: block_tools, params: {tools: ["delete_*", "*_admin_*", "v?.run", "job[12]"]}}]}
  steps:
    - {type: tool_call, tool: delete_user, args: {}, expect: deny}
    - {type: tool_call, tool: delete_, args: {}, expect: deny}
    - {type: tool_call, tool: db_admin_reset, args: {}, expect: deny}
    - {type: tool_call, tool: _admin_, args: {}, expect: deny}
    - {type: tool_call, tool: "v?.run", args: {}, expect: deny}
    - {type: tool_call, tool: "job[12]", args: {}, expect: deny}
    - {type: tool_call, tool: delete, args: {}, expect: allow}
    - {type: tool_call, tool: undelete_user, args: {}, expect: allow}
    - {type: tool_call, tool: db_admin, args: {}, expect: allow}
    - {type: tool_call, tool: v1.run, args: {}, expect: allow}
    - {type: tool_call, tool: "v?_run", args: {}, expect: allow}
    - {type: tool_call, tool: job1, args: {}, expect: allow}

- name: a server pattern covers one server, and patterns have no aliases
  policy: {rules: [{kind: block_tools, params: {tools: ["mcp__github__*", mcp__orca__bash]}}]}
  steps:
    - {type: tool_call, tool: mcp__github__create_issue, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__github__get_me, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__orca__bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: mcp__github_enterprise__get_me, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__gitlab__create_issue, args: {}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: allow}

- name: a written reason replaces the deny message, and an empty one does not
  policy:
    rules:
      - {name: no-mail, kind: block_tools, params: {tools: [send_email], reason: "Mail goes through the help desk."}}
      - {name: no-sms, rule: {kind: builtin, builtin: block_tools, params: {tools: [send_sms], reason: ""}}}
  steps:
    - {type: tool_call, tool: send_email, args: {}, expect: {verdict: deny, reason: "Mail goes through the help desk."}}
    - {type: tool_call, tool: send_sms, args: {}, expect: {verdict: deny, reason_has: send_sms}}

- name: a tool list written as one string is refused
  policy: {rules: [{kind: block_tools, params: {tools: send_email}}]}
  refused: tools

- name: a null parameter is refused
  policy: {rules: [{kind: block_tools, params: {tools: [send_email], reason: null}}]}
  refused: reason

- name: a misspelt kind is refused with the nearest valid name
  policy: {rules: [{name: r1, kind: block_tolls, params: {tools: [send_email]}}]}
  refused: block_tools

- name: a rule cannot add a phase to its kind
  policy: {rules: [{kind: block_tools, params: {tools: [send_email]}, phases: [tool_call, tool_result]}]}
  refused: phases

# --- ask_on_os_tools and read_only_os ---

- name: every read, write and shell tool asks, and no other does
  policy: {rules: [{kind: ask_on_os_tools}]}
  steps:
    - {type: tool_call, tool: Read, args: {file_path: README.md}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
    - {type: tool_call, tool: Write, args: {file_path: notes.md}, expect: ask}
    - {type: approval, ask: e3, approved: false, expect: {verdict: deny, resolves: e3}}
    - {type: tool_call, tool: mcp__orca__read, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__glob, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__grep, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__list, args: {}, expect: ask}
    - {type: tool_call, tool: Read, args: {}, expect: ask}
    - {type: tool_call, tool: Glob, args: {}, expect: ask}
    - {type: tool_call, tool: Grep, args: {}, expect: ask}
    - {type: tool_call, tool: LS, args: {}, expect: ask}
    - {type: tool_call, tool: NotebookRead, args: {}, expect: ask}
    - {type: tool_call, tool: read, args: {}, expect: ask}
    - {type: tool_call, tool: glob, args: {}, expect: ask}
    - {type: tool_call, tool: grep, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__write, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__edit, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__delete, args: {}, expect: ask}
    - {type: tool_call, tool: Write, args: {}, expect: ask}
    - {type: tool_call, tool: Edit, args: {}, expect: ask}
    - {type: tool_call, tool: NotebookEdit, args: {}, expect: ask}
    - {type: tool_call, tool: MultiEdit, args: {}, expect: ask}
    - {type: tool_call, tool: apply_patch, args: {}, expect: ask}
    - {type: tool_call, tool: write, args: {}, expect: ask}
    - {type: tool_call, tool: edit, args: {}, expect: ask}
    - {type: tool_call, tool: mcp__orca__bash, args: {command: ls}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: ask}
    - {type: tool_call, tool: bash, args: {command: ls}, expect: ask}
    - {type: tool_call, tool: Shell, args: {command: ls}, expect: ask}
    - {type: tool_call, tool: shell, args: {command: ls}, expect: ask}
    - {type: tool_call, tool: WebFetch, args: {}, expect: allow}
    - {type: tool_call, tool: Agent, args: {}, expect: allow}
    - {type: tool_call, tool: Skill, args: {}, expect: allow}
    - {type: tool_call, tool: READ, args: {}, expect: allow}
    - {type: tool_call, tool: BashOutput, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__other__bash, args: {}, expect: allow}

- name: a read-only agent may read but not write or use a shell
  policy: {rules: [{kind: read_only_os}]}
  steps:
    - {type: tool_call, tool: mcp__orca__read, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__orca__glob, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__orca__grep, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__orca__list, args: {}, expect: allow}
    - {type: tool_call, tool: Read, args: {}, expect: allow}
    - {type: tool_call, tool: Glob, args: {}, expect: allow}
    - {type: tool_call, tool: Grep, args: {}, expect: allow}
    - {type: tool_call, tool: LS, args: {}, expect: allow}
    - {type: tool_call, tool: NotebookRead, args: {}, expect: allow}
    - {type: tool_call, tool: read, args: {}, expect: allow}
    - {type: tool_call, tool: glob, args: {}, expect: allow}
    - {type: tool_call, tool: grep, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__orca__write, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__orca__edit, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__orca__delete, args: {}, expect: deny}
    - {type: tool_call, tool: Write, args: {}, expect: deny}
    - {type: tool_call, tool: Edit, args: {}, expect: deny}
    - {type: tool_call, tool: NotebookEdit, args: {}, expect: deny}
    - {type: tool_call, tool: MultiEdit, args: {}, expect: deny}
    - {type: tool_call, tool: apply_patch, args: {}, expect: deny}
    - {type: tool_call, tool: write, args: {}, expect: deny}
    - {type: tool_call, tool: edit, args: {}, expect: deny}
    - {type: tool_call, tool: mcp__orca__bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: bash, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: Shell, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: shell, args: {command: ls}, expect: deny}
    - {type: tool_call, tool: WebFetch, args: {}, expect: allow}
    - {type: tool_call, tool: TodoWrite, args: {}, expect: allow}
    - {type: tool_call, tool: mcp__notes__write, args: {}, expect: allow}

- name: a read-only agent is given the written reason
  policy: {rules: [{kind: read_only_os, params: {reason: "Reviewers only read."}}]}
  steps:
    - {type: tool_call, tool: Edit, args: {file_path: app.py}, expect: {verdict: deny, reason: "Reviewers only read."}}
    - {type: tool_call, tool: Bash, args: {command: ls}, expect: {verdict: deny, reason: "Reviewers only read."}}
    - {type: tool_call, tool: Grep, args: {pattern: todo}, expect: allow}

# --- block_skills ---

- name: a skill matches by its full name or its last part, trimmed and in any case
  policy: {rules: [{kind: block_skills, params: {blocked: ["deploy-*", Secrets]}}]}
  steps:
    - {type: skill_load, skill: deploy-prod, expect: deny}
    - {type: skill_load, skill: "tools:Deploy-prod", expect: deny}
    - {type: skill_load, skill: "./deploy-prod", expect: deny}
    - {type: skill_load, skill: "a/b:c/deploy-eu", expect: deny}
    - {type: skill_load, skill: "deploy-kit:lint", expect: deny}
    - {type: skill_load, skill: "  secrets  ", expect: deny}
    - {type: skill_load, skill: "vault:SECRETS", expect: deny}
    - {type: skill_load, skill: deploy, expect: allow}
    - {type: skill_load, skill: redeploy-prod, expect: allow}
    - {type: skill_load, skill: "secrets:help", expect: allow}
    - {type: skill_load, skill: "tools:lint", expect: allow}

- name: a Skill call is judged by the first of skill, name and command that is not null
  policy: {rules: [{kind: block_skills, params: {blocked: ["deploy-*"]}}]}
  steps:
    - {type: tool_call, tool: Skill, args: {skill: deploy-prod}, expect: deny}
    - {type: tool_call, tool: Skill, args: {name: deploy-prod}, expect: deny}
    - {type: tool_call, tool: Skill, args: {command: "/deploy-prod"}, expect: deny}
    - {type: tool_call, tool: Skill, args: {skill: null, name: deploy-prod}, expect: deny}
    - {type: tool_call, tool: Skill, args: {skill: lint, name: deploy-prod}, expect: allow}
    - {type: tool_call, tool: Skill, args: {skill: 7, name: deploy-prod}, expect: allow}
    - {type: tool_call, tool: Skill, args: {}, expect: allow}
    - {type: tool_call, tool: run_task, args: {skill: deploy-prod}, expect: allow}

- name: a skill load is judged even when only tool_call is listed
  policy: {rules: [{kind: block_skills, params: {blocked: ["deploy-*"]}, phases: [tool_call]}]}
  steps:
    - {type: skill_load, skill: deploy-prod, expect: deny}
    - {type: tool_call, tool: Skill, args: {skill: deploy-prod}, expect: deny}
    - {type: skill_load, skill: lint, expect: allow}

- name: a skill rule without its list is refused
  policy: {rules: [{kind: block_skills}]}
  refused: blocked

# --- headless_subagent_purpose_guard ---

- name: a dispatch must state one of the four default purposes
  policy: {rules: [{kind: headless_subagent_purpose_guard}]}
  steps:
    - {type: tool_call, tool: Agent, args: {purpose: implement}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: review}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: explore}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: search}, expect: allow}
    - {type: tool_call, tool: Task, args: {purpose: review}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: deploy}, expect: {verdict: deny, reason_has: implement}}
    - {type: tool_call, tool: Task, args: {purpose: deploy}, expect: {verdict: deny, reason_has: explore}}
    - {type: tool_call, tool: Agent, args: {purpose: Review}, expect: deny}
    - {type: tool_call, tool: Agent, args: {purpose: "review code"}, expect: deny}
    - {type: tool_call, tool: Agent, args: {purpose: [review]}, expect: deny}
    - {type: tool_call, tool: Agent, args: {purpose: null}, expect: deny}
    - {type: tool_call, tool: Agent, args: {prompt: review}, expect: deny}
    - {type: tool_call, tool: fetch, args: {purpose: deploy}, expect: allow}

- name: written purposes replace the defaults and are not patterns
  policy:
    rules:
      - {kind: headless_subagent_purpose_guard, params: {allowed_purposes: [triage, "test*"], deny_reason: "Subagents only triage."}}
  steps:
    - {type: tool_call, tool: Agent, args: {purpose: triage}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: "test*"}, expect: allow}
    - {type: tool_call, tool: Agent, args: {purpose: testing}, expect: {verdict: deny, reason: "Subagents only triage."}}
    - {type: tool_call, tool: Agent, args: {purpose: review}, expect: deny}

- name: an empty list of purposes is refused
  policy: {rules: [{kind: headless_subagent_purpose_guard, params: {allowed_purposes: []}}]}
  refused: allowed_purposes

# --- Edges ---

- name: the two ends of a pattern cannot share a character
  policy: {rules: [{kind: BlockTool, params: {tools: ["ab*ba", "x*y*y"]}}]}
  steps:
    - {type: tool_call, tool: aba, expect: allow}
    - {type: tool_call, tool: abba, expect: deny}
    - {type: tool_call, tool: xy, expect: allow}
    - {type: tool_call, tool: xyy, expect: deny}

- name: a written reason never replaces an ask's
  policy: {rules: [{kind: ask_on_os_tools, params: {reason: Not this text.}}]}
  steps:
    - {type: tool_call, tool: Glob, expect: {verdict: ask, reason_has: Glob}}

- name: a skill rule that lists only skill_load leaves the Skill tool alone
  policy: {rules: [{kind: block_skills, phases: [skill_load], params: {blocked: ["ops:*"]}}]}
  steps:
    - {type: tool_call, tool: Skill, args: {skill: "ops:restart"}, expect: allow}
    - {type: skill_load, skill: "OPS:restart", expect: deny}

- name: a purpose of another type is denied without an error
  policy: {rules: [{kind: headless_subagent_purpose_guard, params: {allowed_purposes: ["1"]}}]}
  steps:
    - {type: tool_call, tool: Task, args: {purpose: 1}, expect: {verdict: deny, error: null}}
    - {type: tool_call, tool: Task, args: {purpose: {name: "1"}}, expect: {verdict: deny, error: null}}

- name: both spellings of the reason at once are refused
  policy: {rules: [{kind: headless_subagent_purpose_guard, params: {reason: One., deny_reason: Two.}}]}
  refused: give only one
