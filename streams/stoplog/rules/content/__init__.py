"""What text may hold."""
