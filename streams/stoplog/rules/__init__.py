"""What a kind is: its life cycle, its context and its state."""
