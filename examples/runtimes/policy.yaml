rules:
  - kind: blast_radius
    params: {risky_action: deny}
  - kind: block_tools
    params: {tools: [drop_table]}
