"""Gemini CLI's hooks."""
