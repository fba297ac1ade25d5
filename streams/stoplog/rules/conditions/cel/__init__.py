"""CEL with plain variables."""
