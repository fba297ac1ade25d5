"""Building a new log, and the workers' state, from an archive."""
