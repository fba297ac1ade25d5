"""All routes."""

from stoplog.gateway.api import approvals, decisions, overrides, policies, removal, runtimes, spend, topics

ROUTES = [
    route
    for module in (runtimes, approvals, decisions, spend, overrides, policies, topics, removal)
    for route in module.routes
]
