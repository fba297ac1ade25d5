"""All routes."""

from stoplog.web.api import approvals, decisions, overrides, policies, runtimes, spend, topics

ROUTES = [
    route for module in (runtimes, approvals, decisions, spend, overrides, policies, topics) for route in module.routes
]
