"""Shell commands and files."""
