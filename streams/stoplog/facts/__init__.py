"""Answers to what the kernel cannot know by itself: live, or as recorded."""
