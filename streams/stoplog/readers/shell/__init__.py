"""The shell reader: from a command line to every simple command that it would run.

`lexer` and `scanner` cut the text into words and simple commands, `grammar` has tree-sitter-bash arrange those,
and `reader` follows wrappers and nested scripts. Nothing is run, and no disk or environment is consulted.
"""

from stoplog.readers.shell.command import Command
from stoplog.readers.shell.git import GitCall
from stoplog.readers.shell.options import Arguments, Option, Syntax
from stoplog.readers.shell.reader import read_commands
from stoplog.readers.shell.syntax import Redirection, Word

__all__ = ["Arguments", "Command", "GitCall", "Option", "Redirection", "Syntax", "Word", "read_commands"]
