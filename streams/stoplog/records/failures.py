"""The one way for anything that a rule calls to say that it has no answer."""


class RuleFailure(Exception):
    """A rule cannot be evaluated. The message reaches the decision, so it must hold nothing of the event's content."""


class PolicyError(ValueError):
    """A policy, or a file of cases, that cannot be used. Each line of the message is one problem."""
