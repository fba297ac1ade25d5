"""Conditions: one table of signals and one of operators, and the syntaxes over them."""
