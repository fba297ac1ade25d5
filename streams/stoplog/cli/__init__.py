"""The `stoplog` command: arguments and printing."""

import sys


def main() -> None:
    # The hook runs for every tool call, and loading the argument parser would take longer than all its work.
    if sys.argv[1:3] == ["hook", "claude-code"] and not {"--help", "--install"} & set(sys.argv):
        from stoplog.adapters.claude_code import hook

        hook.main(sys.argv[3:])
    from stoplog.cli.app import run

    run()
