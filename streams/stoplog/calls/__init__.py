"""What a tool call does, and how it went."""
