"""This machine: its files, processes and clock."""
