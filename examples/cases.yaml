- name: a force push waits for approval
  policy: coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: git push --force}, expect: ask}
    - {type: approval, ask: e1, approved: true, expect: {verdict: allow, resolves: e1}}
- name: a misspelt parameter is refused
  policy: {rules: [{kind: detect_loop, params: {treshold: 3}}]}
  refused: threshold
