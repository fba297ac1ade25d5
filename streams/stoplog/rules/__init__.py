"""What a kind is, and one module for each family of kinds."""
