"""Limits on money, tokens, calls and loops."""
