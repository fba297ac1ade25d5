rules:
  - name: loops
    kind: detect_loop
    params: {action: deny}
  - name: no-mail-after-hr
    kind: BlockToolSequence
    params: {tools: [read_hr_file, send_email]}
  - name: shell
    kind: blast_radius
    params: {risky_action: ask}
  - name: budget
    kind: cost_budget
    params: {max_cost_usd: 1}
