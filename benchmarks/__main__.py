"""The speed tables of `docs/design/performance.md`: python -m benchmarks [ROW…]

With no row it measures them all. `--list` names them.
"""

import sys
from importlib import import_module

ROWS = {
    "peers": "peers.main",
    "starters": "coding_starter.cost",
    "overrides": "waiting.overrides",
    "start": "waiting.start",
    "import": "waiting.importing",
    "suggest": "waiting.suggesting",
    "hook": "hook.main",
    "resumed": "waiting.resumed",
    "masking": "masking.main",
    "clients": "serving.clients",
    "pages": "serving.pages",
    "latency": "latency.main",
    "backlog": "backlog.main",
    "history": "history.main",
}

wanted, sys.argv[1:] = sys.argv[1:] or list(ROWS), []
if not ROWS.keys() >= set(wanted):
    print(f"The rows are {', '.join(ROWS)}.")
    sys.exit(0 if wanted == ["--list"] else 2)
for row in wanted:
    module, function = ROWS[row].split(".")
    print(f"== {row}", flush=True)
    getattr(import_module(f"benchmarks.{module}"), function)()
