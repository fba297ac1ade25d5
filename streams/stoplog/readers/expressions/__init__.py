"""CEL expressions: their syntax, what loading refuses, and how they run."""
