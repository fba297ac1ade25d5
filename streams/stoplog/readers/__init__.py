"""Text to findings. A reader knows nothing of policies or sessions."""
