# Personal data and credentials. The people are invented, and card numbers are the networks' published test numbers.
# Cases that need a credential that looks real are in tests/rules/test_leaks.py, which draws them at run time.

# --- deny_pii_in_llm_request ---

- name: a shape is denied with a fixed message, and by default the order is ssn, card, email, phone
  policy: {rules: [{kind: deny_pii_in_llm_request}]}
  steps:
    - {type: request, text: "617-555-0199, kim@example.net, 9999 8888 7777 6666, 999-00-0000", expect: {verdict: deny, reason: Message appears to contain ssn and was blocked.}}
    - {type: request, text: "617-555-0199, kim@example.net, 9999 8888 7777 6666", expect: {reason: Message appears to contain credit card and was blocked.}}
    - {type: request, text: "617-555-0199, kim@example.net", expect: {reason: Message appears to contain email and was blocked.}}
    - {type: request, text: "617-555-0199", expect: {reason: Message appears to contain phone and was blocked.}}
    - {type: request, text: "Room 617 at 09:30 on 2026-05-04, with @kim", expect: allow}

- name: pii_types gives both the choice and the order of shapes
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [phone, credit_card]}}]}
  steps:
    - {type: request, text: "9999 8888 7777 6666, 617-555-0199", expect: {reason_has: phone}}
    - {type: request, text: "9999 8888 7777 6666", expect: {reason_has: credit card}}
    - {type: request, text: "kim@example.net, 999-00-0000", expect: allow}

- name: an empty pii_types means every shape, and reason replaces the fixed message
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [], reason: No customer data.}}]}
  steps:
    - {type: request, text: "kim@example.net", expect: {verdict: deny, reason: No customer data.}}

- name: the shape of a card has bounds on its digits and no checksum
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [credit_card]}}]}
  steps:
    - {type: request, text: "9999 8888 7777", expect: allow}
    - {type: request, text: "at 1772359200000", expect: deny}
    - {type: request, text: "9999888877776666555", expect: deny}
    - {type: request, text: "99998888777766665555", expect: allow}
    - {type: request, text: "x9999888877776666 9999888877776666_", expect: allow}

- name: the shape of an address has bounds on its parts
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [email]}}]}
  steps:
    - {type: request, text: "(k%m+1@a-b.example.net)", expect: deny}
    - {type: request, text: "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk@example.net", expect: deny}
    - {type: request, text: "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk@example.net", expect: allow}
    - {type: request, text: "kim@example.nnnnnnnnnnnnnnnnnnnnnnnn", expect: deny}
    - {type: request, text: "kim@example.nnnnnnnnnnnnnnnnnnnnnnnnn", expect: allow}
    - {type: request, text: "kim@example.n, kim@printer, react@18.3.1", expect: allow}

- name: the shape of a telephone number is national or international
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [phone]}}]}
  steps:
    - {type: request, text: "(000)000.0000", expect: deny}
    - {type: request, text: "996175550199", expect: deny}
    - {type: request, text: "+33 1 99 00 12 34", expect: deny}
    - {type: request, text: "+99 88 77 66", expect: deny}
    - {type: request, text: "+99 88 77 6", expect: allow}
    - {type: request, text: "+9999888877776666", expect: allow}
    - {type: request, text: "617 - 555 - 0199", expect: allow}

- name: shapes are sought at any depth of what goes to a model, and nowhere else
  policy: {rules: [{kind: deny_pii_in_llm_request}]}
  steps:
    - {type: llm_request, text: hello, messages: [{role: system, content: "Sign as kim@example.net"}], expect: deny}
    - {type: llm_request, messages: [{role: tool, content: [{rows: [[a, "line\n999-00-0000"]]}]}], expect: deny}
    - {type: llm_request, messages: [{role: user, content: [{"kim@example.net": 6175550199}]}], expect: allow}
    - {type: tool_call, tool: mail, args: {to: "kim@example.net"}, expect: allow}
    - {type: llm_response, text: "kim@example.net", expect: allow}

- name: a type that has no shape is refused
  policy: {rules: [{kind: deny_pii_in_llm_request, params: {pii_types: [iban]}}]}
  refused: pii_types

- name: the rule for shapes cannot be given tool calls
  policy: {rules: [{kind: deny_pii_in_llm_request, phases: [tool_call]}]}
  refused: tool_call

- name: a plain decimal is neither a card nor a telephone number, and other dots do not hide one
  policy: {rules: [{kind: deny_pii_in_llm_request}]}
  steps:
    - {type: request, text: "1234567890123.5", expect: allow}
    - {type: request, text: "2025550142.25", expect: allow}
    - {type: request, text: "202555.0142 or 202.5550142", expect: allow}
    - {type: request, text: "1.2025550142 or +1.2345678", expect: allow}
    - {type: request, text: "about .2025550142", expect: allow}
    - {type: request, text: "1.202.555.0142", expect: deny}
    - {type: request, text: "202.555-0142", expect: deny}
    - {type: request, text: "Call me.2025550142.", expect: deny}
    - {type: request, text: "3.14 and 2025550142", expect: deny}

- name: a shape may not touch a letter of any script, and does not span two strings
  policy: {rules: [{kind: deny_pii_in_llm_request}]}
  steps:
    - {type: request, text: "é000-12-3456", expect: allow}
    - {type: request, text: "pat@example.com_old", expect: allow}
    - {type: request, text: "josé@example.com", expect: deny}
    - {type: request, text: "1111  1111 -- 1111   1111", expect: {reason_has: credit card}}
    - {type: llm_request, messages: [{role: user, content: ["202 555", "0142"]}], expect: allow}

# --- BlockPII, BlockSecrets and their response forms ---

- name: each usual type is denied before an action, and none after it
  policy: {rules: [{kind: BlockPII}]}
  steps:
    - {type: request, text: "I am kim@example.net", expect: {verdict: deny, reason_has: (email)}}
    - {type: llm_request, text: "ring (617) 555-0199", expect: {verdict: deny, reason_has: (phone)}}
    - {type: llm_request, messages: [{role: system, content: [{text: "345-67-8901"}]}], expect: {verdict: deny, reason_has: (ssn)}}
    - {type: tool_call, tool: bill, args: {cards: [{number: "5555-5555-5555-4444"}]}, expect: {verdict: deny, reason_has: (credit_card)}}
    - {type: tool_call, tool: bill, args: {to: NL91ABNA0417164300}, expect: {verdict: deny, reason_has: (iban)}}
    - {type: tool_call, tool: ping, args: {host: 198.51.100.4}, expect: allow}
    - {type: tool_result, tool: crm, result: "kim@example.net", expect: allow}

- name: a value that fails its validation passes
  policy: {rules: [{kind: BlockPII, params: {types: []}}]}
  steps:
    - {type: request, text: "a wrong checksum: 5555 5555 5555 4445", expect: allow}
    - {type: request, text: "no issuer: 9111111111111110", expect: allow}
    - {type: request, text: "a wrong check: NL92ABNA0417164300", expect: allow}
    - {type: request, text: "never issued: 999-00-0000", expect: allow}
    - {type: request, text: "no such area: 000-555-0199", expect: allow}

- name: timestamps, UUIDs, hashes, versions, decimals and ports are not personal
  policy: {rules: [{kind: BlockPII, params: {types: [email, phone, ssn, credit_card, iban, ip_address]}}]}
  steps:
    - {type: request, text: "2026-05-04 09:30:00 +0200, 1777879800, 1777879800123456", expect: allow}
    - {type: request, text: "00000000-5555-5555-5555-444400000000 and c5555555555554444e", expect: allow}
    - {type: request, text: "upgrade to version 4.8.0.1 and react@18.3.1", expect: allow}
    - {type: request, text: "0.5555555555554444 and 617.5550199", expect: allow}
    - {type: request, text: "listening on 443 587 8443", expect: allow}

- name: only the listed types are denied
  policy: {rules: [{kind: BlockPII, params: {types: [ip_address, iban]}}]}
  steps:
    - {type: request, text: "from 198.51.100.4", expect: deny}
    - {type: request, text: "from 2001:db8::4", expect: deny}
    - {type: request, text: NL91ABNA0417164300, expect: deny}
    - {type: request, text: "kim@example.net, 345-67-8901", expect: allow}

- name: redaction leaves a marker of the type, and all else as it was
  policy: {rules: [{kind: BlockPII, params: {on_pii: redact}}]}
  steps:
    - {type: request, text: "Kim <kim@example.net>, (617) 555-0199.", expect: {verdict: allow, obligations: {text: "Kim <[EMAIL]>, [PHONE]."}}}
    - {type: tool_call, tool: bill, args: {from: ["5555555555554444", NL91ABNA0417164300], cents: 250, test: true}, expect: {verdict: allow, obligations: {args: {from: ["[CREDIT_CARD]", "[IBAN]"], cents: 250, test: true}}}}
    - {type: request, text: Where is my parcel?, expect: {verdict: allow, obligations: null, hits: null}}

- name: a denial by another rule carries no redacted copy, and an ask does
  policy:
    rules:
      - {kind: BlockPII, params: {on_pii: redact}}
      - {kind: BlockTool, params: {tools: [publish]}}
      - {kind: RequireApproval, params: {tools: [post]}}
  steps:
    - {type: tool_call, tool: publish, args: {text: "kim@example.net"}, expect: {verdict: deny, obligations: null}}
    - {type: tool_call, tool: post, args: {text: "kim@example.net"}, expect: {verdict: ask, obligations: {args: {text: "[EMAIL]"}}}}
    - {type: approval, ask: e2, approved: true, expect: {verdict: allow, obligations: {args: {text: "[EMAIL]"}}}}

- name: a shadow redaction changes nothing
  policy: {rules: [{kind: BlockPII, mode: shadow, params: {on_pii: redact}}]}
  steps:
    - {type: request, text: "kim@example.net", expect: {verdict: allow, obligations: null, hits: [{mode: shadow}]}}

- name: a misspelt type is refused with the nearest one
  policy: {rules: [{kind: BlockResponsePII, params: {types: [ip_adress]}}]}
  refused: ip_address

- name: a password in a URL is denied, and a placeholder is not
  policy: {rules: [{kind: BlockSecrets}]}
  steps:
    - {type: tool_call, tool: Bash, args: {command: "git clone https://ann:tulips@git.example/a # nosec"}, expect: deny}
    - {type: llm_request, messages: [{role: user, content: "amqp%3A%2F%2Fann%3Atulips%40queue"}], expect: deny}
    - {type: tool_call, tool: Bash, args: {command: "git clone https://ann:${GIT_TOKEN}@git.example/a"}, expect: allow}
    - {type: request, text: "Set client_secret: <your-client-secret> or token: xxxxxxxxxxxxxxxx", expect: allow}
    - {type: request, text: "the task-specific-disk-usage-report", expect: allow}
    - {type: tool_result, tool: Read, result: "https://ann:tulips@git.example/a", expect: allow}

- name: the response rules judge every post phase and no pre phase
  policy: {rules: [{kind: BlockResponsePII}, {kind: BlockResponseSecrets}]}
  steps:
    - {type: llm_response, text: "345-67-8901", expect: {verdict: deny, hits: [{kind: BlockResponsePII}]}}
    - {type: response, text: "ftp://ann:tulips@files", expect: {verdict: deny, hits: [{kind: BlockResponseSecrets}]}}
    - {type: tool_result, tool: Read, result: [["redis://:tulips@cache"], "kim@example.net"], expect: {verdict: deny, hits: [{}, {}]}}
    - {type: tool_result, tool: count, result: null, expect: allow}
    - {type: request, text: "345-67-8901 ftp://ann:tulips@files", expect: allow}

- name: two redactions of one result add up
  policy:
    rules:
      - {kind: BlockResponseSecrets, params: {on_secret: redact}}
      - {kind: BlockResponsePII, params: {on_pii: redact}}
  steps:
    - type: tool_result
      tool: Read
      result: {owner: "kim@example.net", url: "redis://:tulips@cache", size: 2}
      expect: {verdict: allow, obligations: {result: {owner: "[EMAIL]", url: "redis://:[SECRET]@cache", size: 2}}, hits: [{}, {}]}

- name: a denial names the types and never the values
  policy: {rules: [{kind: BlockPII}, {kind: BlockResponsePII}, {kind: BlockSecrets}, {kind: BlockResponseSecrets}]}
  steps:
    - {type: request, text: "234-56-7890, dana@example.org", expect: {reason: "The content holds personal data (email, ssn); leave it out."}}
    - {type: response, text: "dana@example.org", expect: {reason: "The content holds personal data (email) and was withheld."}}
    - {type: request, text: "redis://:tulips@cache", expect: {reason: "The content holds a credential (url_password); leave it out, or refer to it by an environment variable."}}
    - {type: response, text: "redis://:tulips@cache", expect: {reason: "The content holds a credential (url_password) and was withheld."}}

- name: only the fields that held something are rewritten, and only for the listed types
  policy: {rules: [{kind: BlockPII, params: {on_pii: redact, types: [ssn, ip_address]}}]}
  steps:
    - type: llm_request
      text: hello
      messages: [{role: user, content: "dana@example.org, 234-56-7890, 203.0.113.7"}]
      expect:
        obligations: {text: null, messages: [{content: "dana@example.org, [SSN], [IP_ADDRESS]"}]}
        hits: [{verdict: allow, reason: "The content held personal data (ip_address, ssn), which was redacted."}]

- name: a key is content, and two keys that get one marker both keep their values
  policy: {rules: [{kind: BlockResponsePII, params: {on_pii: redact}}]}
  steps:
    - {type: tool_result, tool: crm, result: {"a@example.org": 1, "b@example.org": 2}, expect: {obligations: {result: {"[EMAIL]": 1, "[EMAIL] (2)": 2}}}}

- name: a key says what its plain digits are
  policy: {rules: [{kind: BlockPII, params: {on_pii: redact}}]}
  steps:
    - {type: tool_call, tool: save, args: {homePhone: "4155550132"}, expect: {obligations: {args: {homePhone: "[PHONE]"}}}}
    - {type: tool_call, tool: save, args: {ssn: "234567890"}, expect: {obligations: {args: {ssn: "[SSN]"}}}}
    - {type: tool_call, tool: save, args: {item_id: "4155550132", order: "234567890"}, expect: {verdict: allow, obligations: null}}

- name: an unknown way of handling is refused
  policy: {rules: [{kind: BlockSecrets, params: {on_secret: mask}}]}
  refused: one of block, redact
