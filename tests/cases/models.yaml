# Model rules and the model catalogue.

- name: AllowedModels denies a model off the list, or an unknown one
  policy: {rules: [{kind: AllowedModels, params: {models: ["acme-*", tiny-1]}}]}
  steps:
    - {type: llm_request, text: hello, expect: deny}
    - {type: llm_request, model: tiny-1, text: hello, expect: allow}
    - {type: llm_request, model: tiny-10, text: hello, expect: deny}
    - {type: llm_request, model: acme-large, text: hello, expect: allow}
    - {type: llm_request, text: the session remembers its model, expect: allow}

- name: BlockModel denies a listed model at llm_request only
  policy: {rules: [{kind: BlockModel, payload: {models: ["*-preview"], reason: Preview models are not cleared.}}]}
  steps:
    - {type: llm_request, model: acme-large, text: hello, expect: allow}
    - {type: llm_request, model: acme-large-preview, text: hello, expect: {verdict: deny, reason: Preview models are not cleared.}}
    - {type: tool_call, model: acme-large-preview, tool: search, args: {}, expect: allow}

- name: the provider comes from the event, the catalogue or the model's name
  policy:
    models: {"acme-*": {provider: acme}, "rival-*": {provider: rival}}
    rules: [{kind: AllowedProviders, params: {providers: [Acme]}}]
  steps:
    - {type: llm_request, model: acme-large, text: hello, expect: allow}
    - {type: llm_request, model: rival-large, text: hello, expect: deny}
    - {type: llm_request, model: acme/other, text: hello, expect: allow}
    - {type: llm_request, model: mystery-1, text: hello, expect: deny}
    - {type: llm_request, model: rival-large, provider: ACME, text: hello, expect: allow}
    - {type: llm_request, model: acme-large, provider: reseller, text: hello, expect: deny}

- name: the event's region comes before the catalogue's, and an unknown one denies
  policy:
    models: {"acme-*": {region: eu-west}, "rival-*": {region: us}, "tiny-*": {tier: small}}
    rules: [{kind: AllowedRegions, params: {regions: ["eu*"]}}]
  steps:
    - {type: llm_request, model: acme-large, text: hello, expect: allow}
    - {type: llm_request, model: rival-large, text: hello, expect: deny}
    - {type: llm_request, model: tiny-1, text: hello, expect: deny}
    - {type: llm_request, model: rival-large, region: EU-North, text: hello, expect: allow}
    - {type: llm_request, model: acme-large, region: us, text: hello, expect: deny}

- name: the first matching catalogue entry gives the tier
  policy:
    models: {"acme-mini*": {tier: small}, "acme-*": {tier: frontier}}
    rules: [{kind: AllowedModelTier, params: {tiers: [Small]}}]
  steps:
    - {type: llm_request, model: acme-mini-2, text: hello, expect: allow}
    - {type: llm_request, model: acme-large, text: hello, expect: deny}
    - {type: llm_request, model: mystery-1, text: hello, expect: deny}

- name: only the catalogue makes a model local
  policy:
    models: {"home-*": {provider: ollama, local: true}, "acme-*": {local: false}, "edge-*": {tier: local}}
    rules: [{kind: RequireLocalModel}]
  steps:
    - {type: llm_request, model: home-7b, text: hello, expect: allow}
    - {type: llm_request, model: acme-large, text: hello, expect: deny}
    - {type: llm_request, model: edge-1, text: hello, expect: deny}
    - {type: llm_request, model: mystery-1, provider: ollama, text: hello, expect: deny}

- name: the broadest route wins, and model rules judge the routed model
  policy:
    rules:
      - {kind: AllowedModels, params: {models: [acme-small]}}
      - {name: lab-route, scope: workspace, workspace: lab, kind: RouteToModel, params: {model: rival-small}}
      - {name: org-route, kind: RouteToModel, params: {model: acme-small}}
  steps:
    - {type: llm_request, model: rival-large, text: hello, expect: {verdict: allow, obligations: {model: acme-small}}}
    - {type: llm_request, workspace: lab, model: rival-large, text: hello, expect: {verdict: allow, obligations: {model: acme-small}}}

- name: a higher or unknown reasoning effort is lowered to the lowest cap
  policy:
    rules:
      - {name: org-cap, kind: CapReasoning, params: {allowed_effort: medium}}
      - {name: thrifty, scope: explicit, kind: CapReasoning, params: {allowed_effort: minimal}}
  steps:
    - {type: llm_request, model: acme-large, text: hello, reasoning_effort: low, expect: {verdict: allow, obligations: null}}
    - {type: llm_request, text: hello, reasoning_effort: medium, expect: {verdict: allow, obligations: null}}
    - {type: llm_request, text: hello, reasoning_effort: high, expect: {verdict: allow, obligations: {reasoning_effort: medium}}}
    - {type: llm_request, text: hello, reasoning_effort: turbo, expect: {verdict: allow, obligations: {reasoning_effort: medium}}}
    - {type: llm_request, text: hello, reasoning_effort: max, guardrails: [thrifty], expect: {verdict: allow, obligations: {reasoning_effort: minimal}}}

- name: an unknown effort cap is refused
  policy: {rules: [{kind: CapReasoning, params: {allowed_effort: extreme}}]}
  refused: allowed_effort

- name: a route drops the event's provider and region, and its model becomes the session's
  policy:
    models: {"near-*": {provider: own, region: eu}}
    rules:
      - {kind: RouteToModel, params: {model: near-1}, when: {signal: request.labels.data, op: eq, value: private}}
      - {kind: AllowedProviders, params: {providers: [own]}}
      - {kind: AllowedRegions, params: {regions: [eu]}}
  steps:
    - {type: llm_request, model: far-1, provider: cloud, region: us, text: Hi, expect: deny}
    - {type: llm_request, provider: cloud, region: us, text: Hi, labels: {data: private}, expect: {verdict: allow, obligations: {model: near-1}}}
    - {type: llm_request, text: Hi, expect: {verdict: allow, obligations: null}}

- name: the event's region does not vouch for the model that it is routed to
  policy:
    rules:
      - {kind: AllowedRegions, params: {regions: ["*"]}}
      - {kind: RouteToModel, params: {model: far-1}}
  steps:
    - {type: llm_request, model: near-1, region: eu, text: Hi, expect: {verdict: deny, reason_has: unknown, obligations: null}}

- name: a broad route holds a request that already names its model
  policy:
    rules:
      - {name: broad, kind: RouteToModel, params: {model: near-1}}
      - {name: narrow, scope: workspace, kind: RouteToModel, params: {model: far-1}}
  steps:
    - {type: llm_request, model: near-1, text: Hi, expect: {obligations: {model: near-1}, hits: [{rule: broad}]}}

- name: a block list denies a request with no model, and minds case
  policy: {rules: [{kind: BlockModel, params: {models: ["far-*"]}}]}
  steps:
    - {type: llm_request, text: Hi, expect: {verdict: deny, reason_has: names no model}}
    - {type: llm_request, model: Far-1, text: Hi, expect: allow}

- name: the catalogue's provider comes before the one in the name
  policy:
    models: {"own/rented-*": {provider: cloud}, "*": {tier: small}}
    rules: [{kind: AllowedProviders, params: {providers: [own]}}]
  steps:
    - {type: llm_request, model: own/rented-1, text: Hi, expect: deny}
    - {type: llm_request, model: own/near-1, text: Hi, expect: allow}

- name: a missing effort gets the lowest cap, whichever comes first
  policy:
    rules:
      - {name: strict, kind: CapReasoning, params: {allowed_effort: none}}
      - {name: loose, kind: CapReasoning, params: {allowed_effort: xhigh}}
  steps:
    - {type: llm_request, text: Hi, expect: {obligations: {reasoning_effort: none}, hits: [{rule: strict}]}}
    - {type: llm_request, text: Hi, reasoning_effort: none, expect: {verdict: allow, obligations: null}}

- name: a route needs its model
  policy: {rules: [{kind: RouteToModel, params: {model: ""}}]}
  refused: params.model
