"""All routes."""

from stoplog.gateway.api import (
    approvals,
    decisions,
    grants,
    overrides,
    overview,
    policies,
    removal,
    runtimes,
    spend,
    topics,
    trials,
)

ROUTES = [
    route
    for module in (
        runtimes,
        approvals,
        decisions,
        grants,
        overview,
        spend,
        overrides,
        policies,
        trials,
        topics,
        removal,
    )
    for route in module.routes
]
