"""A support agent with a script in place of a model. It asks stoplog before each tool call, and reports each result."""

import os
import sys
import uuid

from stoplog import Client, Guard, Policy

ORDERS = {"A1": {"id": "A1", "total": 80}}
TOOLS = {"get_order": lambda order: ORDERS[order], "refund": lambda order, amount: {"refunded": amount}}
PLAN = [
    ("get_order", {"order": "A1"}),
    ("refund", {"order": "A1", "amount": 30}),
    ("refund", {"order": "A1", "amount": 70}),
]

# With a policy file it decides in this process. Without one it asks the workers, through Kafka.
brokers, prefix = os.environ.get("STOPLOG_BROKERS"), os.environ.get("STOPLOG_PREFIX", "stoplog")
engine = Guard(Policy.load(sys.argv[1])) if sys.argv[1:] else Client(brokers, prefix=prefix)
session = f"chat-{uuid.uuid4().hex[:6]}"

for number, (tool, args) in enumerate(PLAN, 1):
    decision = engine.check({"session": session, "id": f"e{number}", "type": "tool_call", "tool": tool, "args": args})
    if decision.verdict == "ask" and not sys.argv[1:]:
        print(f"waiting for: stoplog approvals approve {session} {decision.event}", flush=True)
        decision = engine.wait(decision, timeout=600)
    args = (decision.obligations or {}).get("args", args)  # a rule or an approver may have changed them
    print(decision.verdict, tool, *args.values(), decision.reason or "", flush=True)
    if decision.verdict == "allow":
        engine.check({"session": session, "type": "tool_result", "tool": tool, "result": TOOLS[tool](**args)})
