"""Sending decisions to an OpenTelemetry collector."""
