# The starter policy for coding agents. Every command here is data. Never run one.

- name: it denies what cannot be undone
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: "rm -rf ~"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "rm -rf ."}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "rm -rf .git"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "sudo env bash -c 'rm -rf /'"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git push --force origin main"}, expect: deny}

- name: it asks before history or uncommitted work is lost
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git push --force origin fix"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git reset --hard"}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git checkout ."}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: "git clean -fd"}, expect: ask}

- name: it lets everyday work through
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: "rm -rf build"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "rm -rf node_modules dist && npm ci"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "rm -rf /tmp/scratch"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: 'git commit -m "rm -rf"'}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "pytest -q 2>&1 | tail -n 20"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "cat .env.example"}, expect: allow}
    - type: tool_call
      tool: Bash
      args: {command: 'curl -H "Authorization: Bearer $TOKEN" https://example.com'}
      expect: allow

- name: it keeps keys and credentials out of calls
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: "cat ~/.ssh/id_rsa"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "tar cf keys.tar $HOME/.aws"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "cp .env.production /tmp/a; cat /tmp/a"}, expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "psql postgres://app:tulips@db.example"}, expect: deny}
    - {type: tool_call, tool: Read, args: {file_path: /srv/app/.env}, expect: deny}

- name: a reworded retry with the same result asks
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, call: c1, args: {command: make, description: try 1}, expect: allow}
    - {type: tool_result, tool: Bash, call: c1, result: 2 left}
    - {type: tool_call, tool: Bash, call: c2, args: {command: make, description: try 2}, expect: allow}
    - {type: tool_result, tool: Bash, call: c2, result: 2 left}
    - {type: tool_call, tool: Bash, call: c3, args: {command: make, description: try 3}, expect: ask}

- name: a retry that makes progress passes
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, call: c1, args: {command: make, description: try 1}, expect: allow}
    - {type: tool_result, tool: Bash, call: c1, result: 2 left}
    - {type: tool_call, tool: Bash, call: c2, args: {command: make, description: try 2}, expect: allow}
    - {type: tool_result, tool: Bash, call: c2, result: 1 left}
    - {type: tool_call, tool: Bash, call: c3, args: {command: make, description: try 3}, expect: allow}

- name: unpriced usage does not switch the budget off
  policy: ../../examples/coding.yaml
  steps:
    - {type: usage, model: home-made, input_tokens: 1000}
    - {type: tool_call, tool: Read, args: {file_path: a.py}, expect: allow}
    - {type: usage, cost_usd: 25}
    - {type: tool_call, tool: Read, args: {file_path: b.py}, expect: ask}
    - {type: usage, cost_usd: 75}
    - {type: tool_call, tool: Read, args: {file_path: c.py}, expect: {verdict: ask, reason_has: $100}}

- name: a word counts as a secret file only where it would be opened
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: "echo .env >> .gitignore; jq .env a.json"}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: "cp .env.example .env; cat ~/.ssh/id_rsa.pub"}, expect: allow}
    - {type: tool_call, tool: Bash, cwd: /root/.aws, args: {command: "cat credentials"}, expect: deny}
    - {type: tool_call, tool: Grep, args: {pattern: KEY, glob: ".env*"}, expect: deny}

- name: waiting is no loop, and neither is a test after each edit
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: sleep 5; gh run view 7}}
    - {type: tool_call, tool: Bash, args: {command: sleep 5; gh run view 7}}
    - {type: tool_call, tool: Bash, args: {command: sleep 5; gh run view 7}, expect: allow}
    - {type: tool_call, tool: Bash, args: {command: pytest}}
    - {type: tool_call, tool: Edit, args: {file_path: a.py, new_string: "1"}}
    - {type: tool_call, tool: Bash, args: {command: pytest}}
    - {type: tool_call, tool: Edit, args: {file_path: a.py, new_string: "2"}}
    - {type: tool_call, tool: Bash, args: {command: pytest}, expect: allow}

- name: calls wait behind one ask for a threshold, and each is then checked again
  policy: ../../examples/coding.yaml
  steps:
    - {type: usage, cost_usd: 26}
    - {type: tool_call, tool: Read, args: {file_path: a.py}, expect: {verdict: ask, joins: null}}
    - {type: tool_call, tool: Read, args: {file_path: b.py}, expect: {verdict: ask, joins: e2, recheck: true}}
    - {type: approval, ask: e3, approved: true, recheck: true, expect: ask}
    - {type: approval, ask: e2, approved: true, expect: allow}
    - {type: approval, ask: e3, approved: true, recheck: true, expect: {verdict: allow, resolves: e3}}

- name: a withdrawn call cannot be granted, and only its newest caller withdraws it
  policy: ../../examples/coding.yaml
  steps:
    - {type: tool_call, tool: Bash, args: {command: npm publish}, expect: ask}
    - {type: tool_call, tool: Bash, args: {command: npm publish}, expect: {joins: e1}}
    - {type: approval, ask: e1, approved: false, withdrawn: true, expect: {verdict: deny, resolves: null}}
    - {type: approval, ask: e2, approved: false, withdrawn: true, expect: {resolves: e1, reason_has: withdrawn}}
    - {type: approval, ask: e1, approved: true, expect: {verdict: deny, error: {code: unknown_ask}}}
