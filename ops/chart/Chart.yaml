apiVersion: v2
name: stoplog
description: Guardrails for AI agents, with verdicts that replay to the same bytes
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
