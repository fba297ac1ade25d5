"""Cursor's hooks."""
