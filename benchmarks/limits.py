"""Input far past each stated limit, under a cap of 2 GB on memory: python -m benchmarks limits"""

import gzip
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import cramjam

from benchmarks.bench import STARTER
from stoplog.hooks.claude_code.install import probe
from stoplog.records.limits import MIB
from tests.commands import STOPLOG
from tests.laptop.home import Home

_CAP = 2 * 10**9


def _filled(path, start, filler, mebibytes, end=b"", opening=open):
    with opening(path, "wb") as file:
        file.write(start)
        for _ in range(mebibytes):
            file.write(filler * (MIB // len(filler)))
        file.write(end)
    return path


def _inputs(folder):
    """What each is, the command, and a file for its standard input."""
    replay, event = ("replay", "--policy", STARTER), b'{"id":"e","session":"s","type":"request","text":"'
    policy = _filled(folder / "policy.yaml", b"rules: []\n", b"# a comment\n", 100)
    yield "A policy of 100 MiB", ("policy", "check", policy), None
    levels = "".join(f"  k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(40))
    (aliases := folder / "aliases.yaml").write_text(f"rules: []\nmodels:\n  k0: &k0 [x]\n{levels}")
    yield "A policy whose aliases would fill the memory", ("policy", "check", aliases), None
    yield "Policy tests of 100 MiB", ("policy", "test", policy), None
    quick = lambda path, mode: gzip.open(path, mode, 1)  # noqa: E731, SIM115
    line = _filled(folder / "line.jsonl.gz", event, b"x", 3_000, b'"}\n', quick)
    yield "An event of 3 GB", (*replay, line), None
    yield "A transcript that is one line of 3 GB", ("import", line), None
    deep = _filled(folder / "deep.jsonl", b'{"id":"e","args":', b"[", 3)
    yield "An event that is three million levels deep", (*replay, deep), None
    (packed := folder / "packed.jsonl.zst").write_bytes(bytes(cramjam.zstd.compress(b"\n" * MIB)) * 3_000)
    yield "A file of 3 GB in zstd", (*replay, packed), None
    wide = _filled(folder / "wide.jsonl.gz", b"\xff\xfe", "{}\n\n".encode("utf-16-le"), 600, opening=quick)
    yield "A file of 600 MiB in UTF-16", (*replay, wide), None
    start = json.dumps(probe("", str(folder)) | {"tool_input": {"command": "@"}}).encode().split(b"@")
    yield (
        "A hook's call of 400 MiB",
        ("hook", "claude-code", "--local"),
        _filled(folder / "call", start[0], b"x", 400, start[1]),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.write_policy(include=["coding"])
        try:
            for what, words, given in _inputs(Path(folder)):
                began = time.perf_counter()
                with open(given or "/dev/null", "rb") as stdin:
                    done = subprocess.run(
                        [*STOPLOG, *words],
                        stdin=stdin,
                        capture_output=True,
                        text=True,
                        env=home.env,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (_CAP, _CAP)),
                    )
                said = " ".join((done.stdout + done.stderr).replace(folder, "").split())
                print(f"{what}: {time.perf_counter() - began:.1f} s, status {done.returncode}\n    {said[-240:]}")
                if "Traceback" in said or "MemoryError" in said:
                    raise SystemExit("That is no clear refusal.")
        finally:
            home.kill_engine()
