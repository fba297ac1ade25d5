"""Deciding in the caller's own process: `Guard`, and policy tests."""
