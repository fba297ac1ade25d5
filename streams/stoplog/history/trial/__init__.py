"""Trying a policy on the past: replay, diff and shadow."""
