"""The kinds by family, with conditions and memory. The modules beside them say what a kind is and may read."""
