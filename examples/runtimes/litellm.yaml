# From the project's root, in LiteLLM's environment: litellm --config examples/runtimes/litellm.yaml --host 127.0.0.1
# The model is scripted to call `drop_table`, so each request to it is denied.
model_list:
  - model_name: scripted
    litellm_params:
      model: openai/scripted
      api_key: none
      mock_tool_calls: [{id: t1, type: function, function: {name: drop_table, arguments: '{"name": "users"}'}}]

guardrails:
  - guardrail_name: stoplog
    litellm_params:
      guardrail: stoplog.adapters.litellm.Stoplog
      mode: [pre_call, post_call]
      default_on: true
      policy: examples/runtimes/policy.yaml

general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY
