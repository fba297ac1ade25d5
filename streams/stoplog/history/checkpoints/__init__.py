"""Signed checkpoints: heads that an auditor need not have kept, and that show a missing session too."""
