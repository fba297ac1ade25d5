"""The `stoplog` command: arguments and printing."""

import atexit
import gc
import sys


def main() -> None:
    # The hook runs for every tool call, and loading the argument parser would take longer than all its work.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] and not {"--help", "--install"} & set(sys.argv):
        from stoplog.hooks import command, pipe

        if sys.argv[2] in command.RUNTIMES:
            pipe.run(sys.argv[2], sys.argv[3:])
    # stoplog makes next to no cycles, and by default Python looks through all that it has loaded again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and once more as it ends
    from stoplog.cli.app import run

    run()
