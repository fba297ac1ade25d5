"""Agent transcripts to events."""
