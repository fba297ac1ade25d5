"""The demo's story and policy."""
