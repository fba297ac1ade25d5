"""The groups of tool names."""

READ_TOOLS = frozenset(
    {"mcp__orca__read", "mcp__orca__glob", "mcp__orca__grep", "mcp__orca__list"}
    | {"Read", "Glob", "Grep", "LS", "NotebookRead", "read", "glob", "grep"}
)
WRITE_TOOLS = frozenset(
    {"mcp__orca__write", "mcp__orca__edit", "mcp__orca__delete"}
    | {"Write", "Edit", "NotebookEdit", "MultiEdit", "apply_patch", "write", "edit"}
)
SHELL_TOOLS = frozenset({"mcp__orca__bash", "Bash", "bash", "Shell", "shell"})
DISPATCH_TOOLS = frozenset({"Agent", "Task"})
SKILL_TOOLS = frozenset({"Skill"})
