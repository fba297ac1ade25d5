"""Installing the last release, with its own libraries, beside today's code."""

import fcntl
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.recorded import ROOT

RELEASE = "3df763d"
FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stoplog/releases" / RELEASE
SOURCE, PYTHON, STOPLOG = FOLDER / "source", FOLDER / "venv/bin/python", FOLDER / "venv/bin/stoplog"


def install_release():
    """False without that commit."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "installed").open("a+") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        if os.path.getsize(mark.name) and PYTHON.exists():
            return True
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
        if archive.returncode:
            return False
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(SOURCE, filter="data")
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run(
            [*uv, "venv", "--clear", "--python", Path(sys.executable).resolve(), FOLDER / "venv"], check=True
        )
        wanted = ["--compile-bytecode", "--constraint", "ops/constraints.txt", "."]
        subprocess.run([*uv, "pip", "install", "--python", PYTHON, *wanted], cwd=SOURCE, check=True)
        mark.write(RELEASE)
    return True
