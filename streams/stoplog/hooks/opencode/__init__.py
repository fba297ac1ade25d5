"""OpenCode's plugin, and the hook that it runs."""
