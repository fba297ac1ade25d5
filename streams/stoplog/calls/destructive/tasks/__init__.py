"""A project's tasks and scripts, each as the shell text that one call would run. Nothing in them is ever run."""
