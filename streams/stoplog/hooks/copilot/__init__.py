"""GitHub Copilot CLI's hooks."""
