"""Runtimes' tools: what each does, and which of its arguments say to what. Events keep the runtime's own names."""

from typing import Any, Literal, NamedTuple

_PATH = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file")


class Tool(NamedTuple):
    """Each tuple has the arguments that may hold that thing."""

    does: Literal["run", "read", "search", "write", "patch", "delete", "fetch", "wait"]
    subject: tuple[str, ...] = _PATH  # the command, the path, the patch or the address
    directory: tuple[str, ...] = ("workdir", "dir_path", "working_directory", "directory", "cwd")
    content: tuple[str, ...] = ("content", "contents", "file_text")  # all of a file
    added: tuple[str, ...] = ("new_string", "newString", "new_str", "insert_text", "new_source", "code_edit", "edits")
    globs: tuple[str, ...] = ("glob", "include", "include_pattern")  # that pick the files to search or read
    shell: Literal["bash", "powershell"] = "bash"

    def subject_in(self, args: dict[str, Any]) -> Any:
        return first_given(args, self.subject)


def first_given(args: dict[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if (value := args.get(name)) is not None:
            return value
    return None


_COMMAND = ("command",)
_ROWS: list[tuple[str, Tool]] = [
    (
        "Bash bash Shell shell Monitor run_shell_command shell_command local_shell mcp__orca__bash",
        Tool("run", _COMMAND),
    ),
    ("run_terminal_cmd run_in_terminal execute_bash execute_command", Tool("run", _COMMAND)),
    ("exec_command", Tool("run", ("cmd", "command"))),
    ("PowerShell powershell", Tool("run", _COMMAND, shell="powershell")),
    ("Read read view read_file read_many_files NotebookRead mcp__orca__read", Tool("read")),
    ("Grep grep rg grep_search search_file_content mcp__orca__grep", Tool("search", (*_PATH, "dir_path"))),
    (
        "Glob glob LS List list list_directory mcp__orca__glob mcp__orca__list",
        Tool("search", (*_PATH, "dir_path"), globs=("pattern",)),
    ),
    ("Write write create write_file mcp__orca__write", Tool("write")),
    ("Edit edit MultiEdit NotebookEdit replace StrReplace edit_file mcp__orca__edit", Tool("write")),
    ("str_replace_editor str_replace_based_edit_tool", Tool("write")),
    ("apply_patch", Tool("patch", ("patchText", "patch", "input", "command"))),
    ("Delete delete_file mcp__orca__delete", Tool("delete")),
    (
        "Fetch WebFetch webfetch web_fetch WebSearch websearch web_search google_web_search",
        Tool("fetch", ("url", "prompt")),
    ),
    (
        "BashOutput TaskOutput AgentOutputTool write_stdin wait wait_agent read_bash read_powershell",
        Tool("wait", ("chars",)),
    ),
    ("read_agent read_background_output WriteShellStdin", Tool("wait", ("chars",))),
]
TOOLS = {name: tool for names, tool in _ROWS for name in names.split()}

# The groups that the kinds for tools' names use.
READ_TOOLS = frozenset(
    {"mcp__orca__read", "mcp__orca__glob", "mcp__orca__grep", "mcp__orca__list"}
    | {"Read", "Glob", "Grep", "LS", "NotebookRead", "read", "glob", "grep"}
)
WRITE_TOOLS = frozenset(
    {"mcp__orca__write", "mcp__orca__edit", "mcp__orca__delete"}
    | {"Write", "Edit", "NotebookEdit", "MultiEdit", "apply_patch", "write", "edit"}
)
SHELL_TOOLS = frozenset(name for name, tool in TOOLS.items() if tool.does == "run")
DISPATCH_TOOLS = frozenset({"Agent", "Task"})
SKILL_TOOLS = frozenset({"Skill"})
