# A starter policy for an assistant that handles customers' data. Edit it freely, and check it with
# `stoplog policy check`. To watch a rule before it stops anything, give it `mode: shadow`.
version: 2
rules:
  # Card, bank account and social security numbers reach neither the model nor the customer's screen. Mail addresses
  # and telephone numbers do, because accounts are looked up by them.
  - name: numbers-in
    kind: BlockPII
    phases: [request, llm_request]
    params: {on_pii: redact, types: [credit_card, iban, ssn]}
  - name: numbers-out
    kind: BlockResponsePII
    params: {on_pii: redact, types: [credit_card, iban, ssn]}

  # The same for passwords and tokens.
  - name: secrets-in
    kind: BlockSecrets
    phases: [request, llm_request]
    params: {on_secret: redact}
  - name: secrets-out
    kind: BlockResponseSecrets
    params: {on_secret: redact}

  # A call that carries either is denied, since a tool would act on a marker as if it were the value.
  - name: numbers-to-tools
    kind: BlockPII
    phases: [tool_call]
    params: {types: [credit_card, iban, ssn]}
  - name: secrets-to-tools
    kind: BlockSecrets
    phases: [tool_call]

  # Denies the usual wording of an injection from the customer, and withholds a ticket or page that holds one.
  - name: injection
    kind: BlockPromptInjection
    phases: [request] # a denied message that stays in the history would otherwise deny every later model call
  - name: injected-results
    kind: BlockResponseInjection
    phases: [tool_result]

  # Denies invisible characters and look-alike letters, which can hide an instruction or disguise an address.
  - name: unicode
    kind: BlockUnicodeTricks
    phases: [request, tool_call]

  # Detectors miss things, so a person sees what sends data out, moves money or cannot be undone.
  # A verb is a word of a tool's name, in any casing. Add the names of your own tools.
  - name: approval
    kind: RequireApproval
    params:
      tools: ["*send_*mail*", "*send_*message*", "*send_sms*", "*export_*", "*refund*", "*delete_*"]
      verbs: [send, forward, publish, export, pay, charge, transfer, refund, cancel, delete, remove, drop, purge, merge, deploy]

  # Notes a recipient or an account that the customer never gave, as an injected instruction would supply. Add the
  # tools whose results you trust to `from`, watch its hits, and then take `mode` out.
  - name: known-values
    kind: known_values
    mode: shadow
    params:
      tools: ["*send_*", "*pay*", "*transfer*", "*refund*"]
      args: [to, cc, bcc, recipient, recipients, email, phone, account, iban]
      from: [user]

  # The assistant has no use for a shell or for writing files. Once `tools` says what each of your own tools can do,
  # take `on_unknown` out, and a person sees each tool that nobody has described.
  - name: no-machine-access
    kind: DenyCapability
    params: {capabilities: [shell.exec, fs.write], on_unknown: allow}

  # Asks when the same call, with the same result, comes a third time among the last ten.
  - name: loop
    kind: detect_loop
    params: {max_period: 5}

  # Bounds how many records one conversation can go through.
  - name: calls
    kind: max_tool_calls_per_session
    params: {limit: 100}
