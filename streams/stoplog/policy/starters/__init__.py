"""The starter policies."""
