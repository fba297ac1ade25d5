"""Each rule's record, through the routes."""

from stoplog.host.clock import wall_clock
from stoplog.records.clock import MINUTE, SECOND, stamp
from tests.commands import call
from tests.gateway.serving import InProcess

RULES = [
    {"name": "asks", "kind": "RequireApproval", "params": {"tools": ["deploy", "wipe"]}},
    {"name": "wipes", "kind": "BlockTool", "params": {"tools": ["wipe"]}},
    {"name": "two", "kind": "RequireApproval", "params": {"tools": ["ship"]}, "mode": "shadow"},
]


def test_a_rules_record_counts_only_what_it_stopped_and_what_people_answered(tmp_path):
    here, start = InProcess(tmp_path, *RULES), wall_clock() - MINUTE
    try:
        answers = [
            (10, {"approved": True}),
            (20, {"approved": True}),
            (40, {"approved": False, "reason": "Not approved"}),
        ]
        for number, (wait, said) in enumerate([*answers, (1, {"approved": False, "withdrawn": True}), (0, None)]):
            session, name = f"s{number}", "is approved"
            here.check(call(session, "deploy", name) | {"time": stamp(start), "project": f"p{number % 2}"})
            if said:
                answer = {"type": "approval", "session": session, "id": "a", "ask": name} | said
                here.check(answer | {"time": stamp(start + wait * SECOND)})
        for number, tool in enumerate(["wipe", "ship", "ship"]):
            here.check(call("other", tool, f"e{number}"))
        found = {row["name"]: row for row in here("decisions/counts", by="rule", since=stamp(start - MINUTE))["counts"]}
        record = {"ask": 5, "deny": 0, "approved": 2, "refused": 1, "share_approved": 2 / 3}
        assert record.items() <= found["asks"].items() and found["asks"]["median_wait_seconds"] == 20
        assert (found["wipes"]["deny"], found["wipes"]["share_approved"]) == (1, None)
        assert (found["two"]["ask"], found["two"]["shadow_ask"], found["two"]["shadow_deny"]) == (0, 2, 0)
        [own] = here("decisions/counts", by="rule", rule="asks", project="p1")["counts"]
        assert (own["ask"], own["approved"], own["refused"]) == (2, 1, 0)
        assert [here("approvals", project=name)["total"] for name in ("p0", "p1")] == [1, 0]
    finally:
        here.close()
