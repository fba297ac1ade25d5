"""Telling the right people of a held call, a halt, or a budget that runs out."""
