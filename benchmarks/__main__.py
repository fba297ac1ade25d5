"""The speed table of `docs/design/performance.md`, in one run: python -m benchmarks"""

from benchmarks import backlog, coding_starter, latency, peers

for measure in (peers.main, coding_starter.cost, latency.main, backlog.main):
    measure()
    print()
