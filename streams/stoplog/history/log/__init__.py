"""Reading the log, from the topics or an archive, and writing an archive."""
