"""Text to a checked, compiled policy."""
