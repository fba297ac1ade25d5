"""Claude Code's hooks, as a command. The Claude Agent SDK's adapter shares `events.py`."""
