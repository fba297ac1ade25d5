"""The Faust worker. Faust is imported by `faust_internals.py` alone."""
