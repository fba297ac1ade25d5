"""The speed tables of `docs/design/performance.md`: python -m benchmarks [ROW…]

With no row it measures them all. `--list` names them. `STOPLOG_BENCHMARK_SCALE=0.1` makes the large inputs a tenth of
their size.
"""

import sys
from importlib import import_module

ROWS = {
    "peers": "peers.main",
    "starters": "coding_starter.cost",
    "overrides": "waiting.overrides",
    "lookups": "waiting.lookups",
    "start": "waiting.start",
    "hook": "hook.main",
    "large-project": "hook.large_project",
    "resumed": "hook.resumed",
    "masking": "masking.main",
    "clients": "serving.clients",
    "pages": "serving.pages",
    "latency": "latency.main",
    "backlog": "backlog.main",
    "import": "waiting.importing",
    "limits": "limits.main",
    "suggest": "waiting.suggesting",
    "history": "history.main",
    "restore": "restore.main",
}

wanted, sys.argv[1:] = sys.argv[1:] or list(ROWS), []
if not ROWS.keys() >= set(wanted):
    print(f"The rows are {', '.join(ROWS)}.")
    sys.exit(0 if wanted == ["--list"] else 2)
sys.stdout.reconfigure(line_buffering=True)
for row in wanted:
    module, function = ROWS[row].split(".")
    print(f"== {row}")
    getattr(import_module(f"benchmarks.{module}"), function)()
