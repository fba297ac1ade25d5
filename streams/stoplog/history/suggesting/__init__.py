"""Proposing a policy, or changes to one, from what has happened."""
