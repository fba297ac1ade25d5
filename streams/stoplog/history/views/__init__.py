"""The log as people are shown it."""
