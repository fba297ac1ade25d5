"""Codex CLI's hooks."""
