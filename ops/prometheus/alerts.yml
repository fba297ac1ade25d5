# docs/guides/runbook.md says what to do about each.
groups:
  - name: stoplog
    rules:
      - alert: StoplogNoWorkerReady
        expr: absent(stoplog_ready == 1)
        for: 1m
        labels: {severity: page}
        annotations: {summary: "No worker decides, so every agent is denied."}
      - alert: StoplogWorkerDown
        expr: up{job="stoplog"} == 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: StoplogWorkerNotReady
        expr: stoplog_ready == 0
        for: 3m
        labels: {severity: page}
        annotations: {summary: "A partition of {{ $labels.instance }} decides nothing. Its /readyz says why."}
      - alert: StoplogRecoveryStuck
        expr: stoplog_recovery_offsets > 0 and changes(stoplog_recovery_offsets[2m]) == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The recovery of partition {{ $labels.partition }} makes no progress."}
      - alert: StoplogSlowVerdicts
        expr: histogram_quantile(0.99, sum by (le) (rate(stoplog_decision_seconds_bucket[5m]))) > 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "One verdict in a hundred takes over a second."}
      - alert: StoplogLag
        expr: stoplog_lag_events > 10000
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Partition {{ $labels.partition }} is far behind."}
      - alert: StoplogRulesFail
        expr: sum(rate(stoplog_errors_total{code="rule_failed"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Rules cannot be evaluated, and deny."}
      - alert: StoplogManyDenials
        expr: sum(rate(stoplog_decisions_total{verdict="deny"}[5m])) / sum(rate(stoplog_decisions_total[5m])) > 0.2
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over a fifth of all events are denied. Was a policy just applied?"}
      - alert: StoplogLedgerStale
        expr: stoplog_ledger_age_seconds > 20
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} is behind the ledger. From 30 s, budgets across sessions deny."}
      - alert: StoplogPoliciesDiffer
        expr: max(stoplog_policy_offset) != min(stoplog_policy_offset)
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Workers run different policies. An older release may refuse the newest."}
      - alert: StoplogSecretsStored
        expr: increase(stoplog_unmasked_events_total[15m]) > 0
        labels: {severity: ticket}
        annotations: {summary: "A producer writes secrets or card numbers to Kafka. Send its events through a gateway."}
      - alert: StoplogPartitionsRestart
        expr: increase(stoplog_partition_restarts_total[15m]) > 10
        labels: {severity: ticket}
        annotations: {summary: "Transactions of {{ $labels.instance }} keep failing."}
      - alert: StoplogGatewayDown
        expr: up{job="stoplog-gateway"} == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "The gateway {{ $labels.instance }} does not answer."}
      - alert: StoplogGatewayTimeouts
        expr: rate(stoplog_gateway_timeouts_total[2m]) > 0
        for: 3m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} gets no verdict for some checks, and denies them."}
      - alert: StoplogGatewayFails
        expr: sum by (instance) (rate(stoplog_gateway_requests_total{status=~"5.."}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} keeps failing requests. Its log says why."}
      - alert: StoplogIndexBehind
        expr: stoplog_gateway_index_lag_seconds > 60
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "The console of {{ $labels.instance }} is behind, so approvers may not see held calls."}
      - alert: StoplogCallHeldLong
        expr: max(stoplog_gateway_oldest_held_call_seconds) > 3600
        labels: {severity: ticket}
        annotations: {summary: "A call has waited over an hour for an approver."}
