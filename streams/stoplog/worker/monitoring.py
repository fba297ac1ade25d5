"""A worker's HTTP port: `/metrics` for Prometheus, and `/healthz` and `/readyz` for a scheduler."""

import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from stoplog import __version__
from stoplog.host.files import InputError
from stoplog.worker.member import Member
from stoplog.worker.metrics import LATENCY_BOUNDS
from stoplog.worker.partition import WorkerServices

_HUNG_AFTER = 30.0

Samples = dict[Any, float]  # by the values of the labels


class Monitor(Collector):
    """It answers from the start, also while the worker still waits for Kafka."""

    def __init__(self) -> None:
        self.running: tuple[Member, WorkerServices, Callable[[], dict[int, int]]] | None = None
        self.beat = time.monotonic()

    def obstacles(self) -> list[str]:
        return self.running[0].obstacles() if self.running else ["it is waiting for Kafka"]

    def is_alive(self) -> bool:
        return self.running is None or time.monotonic() - self.beat < _HUNG_AFTER

    def collect(self) -> Iterator[Metric]:
        yield _gauge("ready", "1 while every owned partition decides.", (), {(): not self.obstacles()})
        yield _gauge("build_info", "The engine's version.", ("version",), {(__version__,): 1})
        if self.running is None:
            return
        member, services, event_ends = self.running
        metrics, owned, positions, ends = services.metrics, dict(member.owned), member.positions(), event_ends()
        verdicts: Samples = {(verdict,): count for verdict, count in metrics.verdicts.items()}
        errors: Samples = {("rule_failed",): 0} | {(code,): count for code, count in dict(metrics.errors).items()}
        yield _counter("decisions", "Decisions, without resends.", ("verdict",), verdicts)
        yield _counter("rule_hits", "Objections and rewrites.", ("rule", "mode", "verdict"), {**metrics.hits})
        yield _counter("errors", "Decisions with an error; rule_failed counts rule failures.", ("code",), errors)
        yield _counter("resends", "Events that got their first decision again.", (), {(): metrics.resends})
        yield _counter("unmasked_events", "Events that arrived with a secret or a card.", (), {(): metrics.unmasked})
        yield _counter("partition_restarts", "Failed transactions and recoveries.", (), {(): metrics.restarts})
        yield _counter("recoveries", "Finished recoveries of a partition.", (), {(): metrics.recoveries})
        yield _counter("recovery_seconds", "Time spent in them.", (), {(): metrics.recovery_seconds})
        buckets = list(zip([*map(str, LATENCY_BOUNDS), "+Inf"], accumulate(metrics.latencies), strict=True))
        help = "From an event's append to its decision's commit."
        yield HistogramMetricFamily("stoplog_decision_seconds", help, buckets, metrics.latency_seconds)
        by_partition: dict[str, tuple[str, Samples]] = {
            "lag_events": (
                "Events not yet decided or parked.",
                {(n,): max(ends.get(n, 0) - at, 0) for n, at in positions.items()},
            ),
            "recovery_offsets": ("Changelog offsets still to read.", {(n,): p.unrecovered for n, p in owned.items()}),
            "parked_events": ("Events that wait for slow work.", {(n,): p.parked for n, p in owned.items()}),
            "held_calls": ("Calls that wait for approval.", {(n,): p.held_calls for n, p in owned.items()}),
        }
        for name, (help, samples) in by_partition.items():
            yield _gauge(name, help, ("partition",), samples)
        if services.ledger.fresh_at is not None:
            age = time.monotonic() - services.ledger.fresh_at
            yield _gauge("ledger_age_seconds", "Since the ledger was last read to its end.", (), {(): age})
        if applied := services.policies.latest:
            yield _gauge(
                "policy_offset", "The policy in force.", ("digest",), {(applied.policy.digest,): applied.offset}
            )

    def serve(self, host: str, port: int) -> None:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        monitor = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                status, body = 404, b"Not found.\n"
                if self.path == "/metrics":
                    status, body = 200, generate_latest(registry)
                elif self.path == "/healthz":
                    status, body = (200, b"alive\n") if monitor.is_alive() else (503, b"the event loop is stuck\n")
                elif self.path == "/readyz":
                    obstacles = monitor.obstacles()
                    status, body = 503 if obstacles else 200, ("\n".join(obstacles or ["ready"]) + "\n").encode()
                self.send_response(status)
                self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                """Scrapes and probes are not worth a line each."""

        try:
            server = ThreadingHTTPServer((host, port), Handler)
        except OSError as error:
            raise InputError(f"The metrics port {host}:{port} cannot be used: {error.strerror}.") from None
        threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()


def _gauge(name: str, help: str, labels: tuple[str, ...], samples: Samples) -> Metric:
    return _filled(GaugeMetricFamily(f"stoplog_{name}", help, labels=labels), samples)


def _counter(name: str, help: str, labels: tuple[str, ...], samples: Samples) -> Metric:
    return _filled(CounterMetricFamily(f"stoplog_{name}", help, labels=labels), samples)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, samples: Samples) -> Metric:
    for labels, value in samples.items():
        family.add_metric([str(label) for label in labels], float(value))
    return family
