"""What masking adds to a client's wait through Kafka: python -m benchmarks.masking"""

import json
import statistics
import time

from benchmarks.bench import bench, coding_events
from stoplog.client.masking import Masking

EVENTS = 3_000


def waits(clients, events):
    """The sides take turns, each in sessions of its own."""
    seconds = {name: [] for name in clients}
    for number, event in enumerate(events):
        for name in sorted(clients, reverse=bool(number % 2)):
            began = time.perf_counter()
            clients[name].check(event | {"session": f"{name}/{event['session']}"})
            seconds[name].append(time.perf_counter() - began)
    return seconds


def main():
    events = list(map(json.loads, coding_events(EVENTS)))
    text = "\n".join(str(event.get("result", "")) for event in events)[:200_000]
    large = [
        {"type": "tool_result", "session": "large", "id": f"e{n}", "tool": "Read", "result": text} for n in range(60)
    ]
    with bench() as (_, cluster), cluster("masking") as made:
        made.worker("--partitions", 1)
        clients = {"masking": made.client(), "plain": made.client(mask=[])}
        for label, some in (("recorded events", events), ("a 200 KB result", large)):
            masking, plain = (statistics.median(each) * 1_000 for each in waits(clients, some).values())
            print(f"{label}: {masking:.2f} ms with masking, {plain:.2f} ms without: {masking / plain:.2f} times")
    raw, masker, began = json.dumps(large[0]).encode(), Masking(), time.process_time()
    for _ in range(50):
        masker.event(raw)
    print(f"Masking a 200 KB result takes {(time.process_time() - began) * 20:.2f} ms of CPU.")


if __name__ == "__main__":
    main()
