"""Hosted services."""
