"""Taking things out of the log: erasing sessions, and trimming what an archive holds."""
