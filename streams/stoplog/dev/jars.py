"""Apache Kafka's jars, downloaded once into the user's cache."""

import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stoplog.kafka.connection import KafkaError, Unreachable

KAFKA_VERSION = "4.4.0"

_ARTIFACTS = f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}+org.slf4j:slf4j-simple:1.7.36"


def kafka_jars(say: Callable[[str], None]) -> list[Path]:
    """Their folder appears whole or not at all, and once it is there no network is needed."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stoplog").absolute()
    folder = cache / f"kafka-{KAFKA_VERSION}-jars"
    try:
        if not folder.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with _announced(say), (cache / "kafka.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not folder.exists():
                    _fill(folder, cache / "kafka.partial")
    except OSError as error:
        raise KafkaError(f"Kafka's jars cannot be kept in {cache}: {error.strerror}. Set XDG_CACHE_HOME.") from None
    return sorted(folder.glob("*.jar"))


def _fill(folder: Path, scratch: Path) -> None:
    """jgo takes a half-written file or folder for a whole one, so it starts from nothing each time."""
    shutil.rmtree(scratch, ignore_errors=True)
    (scratch / "whole").mkdir(parents=True)
    for jar in _download(scratch):
        shutil.copy(jar, scratch / "whole")
    (scratch / "whole").rename(folder)
    shutil.rmtree(scratch)


def _download(scratch: Path) -> list[Path]:
    from jgo.env import EnvironmentBuilder
    from jgo.maven import MavenContext

    try:
        builder = EnvironmentBuilder(MavenContext(repo_cache=scratch / "repository"), scratch / "built")
        return list(builder.from_endpoint(_ARTIFACTS).all_jars)
    except Exception as error:  # jgo lets through whatever its HTTP and XML libraries raise
        raise Unreachable(f"Kafka's jars could not be downloaded ({type(error).__name__}).") from None


@contextmanager
def _announced(say: Callable[[str], None]) -> Iterator[None]:
    began, done = time.monotonic(), threading.Event()

    def remind() -> None:
        while not done.wait(10):
            say(f"Still downloading, after {time.monotonic() - began:.0f} s...")

    say(f"Downloading Apache Kafka {KAFKA_VERSION} (45 MB, once)...")
    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        done.set()
