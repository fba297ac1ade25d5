"""Looking for bytes wherever stoplog or Kafka keeps any."""

import contextlib

import cramjam

_LZ4, _BATCH_HEADER = 3, 61


def _content(path):
    """A segment of Kafka's is read a batch at a time, decompressed. RocksDB's own compression spells out the first
    occurrence in each block, and the tests check that the search does find their marker there."""
    data = path.read_bytes()
    yield data
    while ".log" in path.name and path.with_suffix(".index").exists() and len(data) > _BATCH_HEADER:
        end = 12 + int.from_bytes(data[8:12])
        if data[22] & 7 == _LZ4:
            yield bytes(cramjam.lz4.decompress(data[_BATCH_HEADER:end]))
        data = data[end:]


def files_with(marker, *folders):
    """`marker` may be a list of them."""
    found, markers = [], [each.encode() for each in ([marker] if isinstance(marker, str) else marker)]
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with contextlib.suppress(FileNotFoundError):
            found += [path] * any(each in data for data in _content(path) for each in markers)
    return found
