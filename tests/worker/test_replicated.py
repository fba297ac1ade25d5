"""A cluster of three real brokers."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from tests.cluster import Cluster, metric_lines
from tests.commands import call, eventually
from tests.replicated import await_whole, three_brokers


def has_read_the_ledger_since(worker, moment):
    [sample] = metric_lines(worker, "stoplog_ledger_age_seconds")
    return float(sample.split()[1]) < time.monotonic() - moment - 1


def test_brokers_restarted_in_turn_deny_nothing_under_a_daily_budget(tmp_path):
    with three_brokers(tmp_path) as brokers, Cluster(",".join(b.address for b in brokers), "three", tmp_path) as ours:
        ours.apply({"kind": "user_daily_cost_budget", "params": {"max_cost_usd": 1_000}})
        worker, client, done = ours.worker("--partitions", 3), ours.client(timeout=120), Event()

        def traffic():
            decisions = []
            while not done.wait(0.05):
                session = f"s{len(decisions) % 7}"
                decisions.append(client.check(call(session) | {"user": "u"}))
                client.check({"type": "usage", "session": session, "cost_usd": 0.01})
            return decisions

        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(traffic)
            try:
                for broker in brokers:
                    broker.stop()
                    broker.start()
                    await_whole(brokers)
                    whole = time.monotonic()
                    eventually(lambda whole=whole: has_read_the_ledger_since(worker, whole), 25)
            finally:
                done.set()
        assert {(decision.verdict, decision.reason) for decision in sending.result()} == {("allow", None)}
        ours.assert_audited(2 * len(sending.result()))
