"""Credentials. `finder` puts the detectors together."""
