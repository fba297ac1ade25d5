"""What can be done with the log afterwards: replay, audit, export, shadow, diff and explain."""
