"""The one-time download of Kafka, with a slow copy in its place. Every test with a broker uses the real one."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplog.dev import jars
from stoplog.kafka.connection import KafkaError

WHOLE = {"a.jar": "a.jar", "b.jar": "b.jar"}


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    def download(scratch):
        made.append(scratch)
        for name in WHOLE:
            if not (scratch / name).exists():  # as jgo trusts what it finds
                (scratch / name).write_text(name)
            time.sleep(0.05)
        return [scratch / name for name in WHOLE]

    made = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(jars, "_download", download)
    return made


def fetched():
    return {jar.name: jar.read_text() for jar in jars.kafka_jars(print)}


def test_brokers_that_start_together_share_one_whole_download(downloads):
    with ThreadPoolExecutor(4) as pool:
        assert [future.result() for future in [pool.submit(fetched) for _ in range(4)]] == [WHOLE] * 4
    assert len(downloads) == 1


def test_an_interrupted_download_starts_again(downloads, monkeypatch):
    def interrupted(scratch):
        (scratch / "a.jar").write_text("a.")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(jars, "_download", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fetched()
    assert fetched() == WHOLE


def test_a_cache_that_cannot_be_written_is_named(downloads, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(KafkaError, match="cache/stoplog: Not a directory"):
        fetched()
