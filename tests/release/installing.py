"""Installing the released commit beside today's code. The benchmarks use it too."""

import io
import subprocess
import sys
import tarfile

from tests.recorded import ROOT

RELEASE = "513af3b"


def install_release(folder):
    """A program that is the released `stoplog` command, which lies beside it. None without that commit."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "source", filter="data")
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", folder / "installed", folder / "source"], check=True)
    program = folder / "installed/released.py"
    program.write_text("from stoplog.cli import main\n\nif __name__ == '__main__':\n    main()\n")
    assert subprocess.check_output([sys.executable, program, "--version"]) == b"0.1.0\n"
    return program
