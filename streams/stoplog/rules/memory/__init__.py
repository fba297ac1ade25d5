"""A policy's `memory`: what its rules remember of a session, or add up across sessions."""
