"""Proving the past."""
