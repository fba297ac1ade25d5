"""The Faust worker. Faust is imported by `seams.py` alone."""
