import io
import subprocess
import sys
import tarfile

import pytest

from tests.recorded import ROOT

RELEASE = "513af3b"


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """A program that is the released `stoplog` command. That release is installed beside it, and so imported first."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {RELEASE} is not in this checkout")
    source, installed = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("installed")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(source, filter="data")
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", installed, source], check=True)
    program = installed / "released.py"
    program.write_text("from stoplog.cli import main\n\nif __name__ == '__main__':\n    main()\n")
    assert subprocess.check_output([sys.executable, program, "--version"]) == b"0.1.0\n"
    return program
