"""The shell reader: from a command line to every simple command that it would run.

`lexer` and `scanner` cut the text into words and simple commands, `grammar` has tree-sitter-bash arrange those,
and `reader` follows wrappers and nested scripts. Nothing is run, and no disk or environment is consulted.
"""
