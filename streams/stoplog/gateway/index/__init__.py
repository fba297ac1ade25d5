"""Recent history as the console and `stoplog log` ask for it. The topics remain the record."""
