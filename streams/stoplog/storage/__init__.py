"""Rows in RocksDB, for the worker and for history alike."""
