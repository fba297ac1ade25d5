import pytest

from stoplog.records.signatures import new_key_pair

RULES = [
    {"kind": "require_approval_for_tools", "params": {"tools": ["deploy", "act"]}},
    {"kind": "RequireApproval", "params": {"tools": ["wire"], "tier": "authenticated"}},
    {"name": "two", "kind": "RequireApproval", "params": {"tools": ["refund"]}, "approval": {"quorum": 2}},
    {"name": "paths", "kind": "BlockToolArgMatch", "params": {"matchers": [{"pattern": "/etc/sh[a-z]+"}]}},
    {"name": "mask", "kind": "BlockPII", "phases": ["tool_call"], "params": {"types": ["email"], "on_pii": "redact"}},
    {"name": "trial", "kind": "block_tools", "mode": "shadow", "params": {"tools": ["fetch"]}},
    {"name": "daily", "kind": "user_daily_cost_budget", "params": {"max_cost_usd": 50}},
    {"kind": "cost_budget", "params": {"max_cost_usd": 20}},
]


@pytest.fixture(scope="module")
def live(module_cluster):
    private, public = new_key_pair()
    module_cluster.key = module_cluster.folder / "key.pem"
    module_cluster.key.write_bytes(private)
    module_cluster.apply(*RULES, approvers={"pat": public})
    module_cluster.running = module_cluster.worker("--partitions", 2)
    return module_cluster
